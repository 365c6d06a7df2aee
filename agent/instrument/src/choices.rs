//! The alternatives of a trace's patterns of methods, and which of them have matched.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jscript_plan::{Alternative, MethodFacts, Pattern, PatternId, TypeFacts};

pub struct Choice {
    pub pattern: PatternId,
    pub alternative: Alternative,
    /// Whether a rule for the pattern does.
    pub reads_receiver: bool,
    has_matched: AtomicBool,
}

impl Choice {
    pub fn all_of(
        id: PatternId,
        pattern: &Pattern,
        reads_receiver: bool,
    ) -> impl Iterator<Item = Choice> {
        pattern.alternatives().map(move |alternative| Choice {
            pattern: id,
            alternative,
            reads_receiver,
            has_matched: AtomicBool::new(false),
        })
    }

    pub fn has_matched(&self) -> bool {
        self.has_matched.load(Relaxed)
    }

    pub fn note_match(&self) {
        self.has_matched.store(true, Relaxed);
    }

    pub fn try_on(&self, class: &TypeFacts, method: &MethodFacts) {
        if !self.has_matched() && self.alternative.pattern.matches_method(class, method) {
            self.note_match();
        }
    }
}
