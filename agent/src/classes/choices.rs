//! The alternatives of a trace's patterns of methods, and which of them have matched.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jscript_plan::{Alternative, MethodFacts, Pattern, PatternId, TypeFacts};

pub struct Choice {
    pub pattern: PatternId,
    pub alternative: Alternative,
    has_matched: AtomicBool,
}

impl Choice {
    pub fn all(patterns: &[Pattern], ids: &[PatternId]) -> Vec<Choice> {
        let of = |&pattern: &PatternId| {
            let has_matched = AtomicBool::default;
            let choice =
                move |alternative| Choice { pattern, alternative, has_matched: has_matched() };
            patterns[pattern].alternatives().map(choice)
        };
        ids.iter().flat_map(of).collect()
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
