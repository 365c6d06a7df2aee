//! The locals that weaving adds, after the method's own. All are set at entry and keep their
//! type, so every frame is extended in the same way.

use super::survey::Survey;
use crate::code::Body;
use crate::{Argument, Kind, Source};

pub(super) struct Locals {
    /// Each token that is used, and its slot.
    pub tokens: Vec<(u8, usize)>,
    pub line: Option<usize>,
    /// The slots that keep `this` and parameters as they were passed.
    pub copies: Vec<(Source, usize)>,
    /// Of all the above, in the order of their slots.
    pub kinds: Vec<Kind>,
    /// The first slot after them. From here on, slots are scratch space that no frame mentions.
    pub end: usize,
}

impl Locals {
    pub fn allot(body: &Body, survey: &Survey) -> Self {
        let end = body.code.max_locals;
        let mut locals =
            Self { tokens: Vec::new(), line: None, copies: Vec::new(), kinds: Vec::new(), end };
        let calls = || survey.entry.iter().chain(survey.later_calls());
        for token in 0..=calls().map(|call| call.token).max().unwrap_or(0) {
            if calls().any(|call| call.uses_token(token)) {
                let slot = locals.add(Kind::Long);
                locals.tokens.push((token, slot));
            }
        }
        if calls().any(|call| call.arguments.contains(&Argument::Line)) {
            locals.line = Some(locals.add(Kind::Int));
        }
        for source in survey.later_calls().flat_map(|call| call.sources()) {
            if let (None, Some((kind, _))) = (locals.copy_of(source), as_passed(body, source)) {
                let slot = locals.add(kind);
                locals.copies.push((source, slot));
            }
        }
        locals
    }

    fn add(&mut self, kind: Kind) -> usize {
        self.kinds.push(kind);
        self.end += kind.width();
        self.end - kind.width()
    }

    pub fn token(&self, token: u8) -> usize {
        self.tokens.iter().find(|(known, _)| *known == token).map_or(0, |(_, slot)| *slot)
    }

    pub fn copy_of(&self, source: Source) -> Option<usize> {
        self.copies.iter().find(|(copied, _)| *copied == source).map(|(_, slot)| *slot)
    }
}

/// The kind of `this` or a parameter, and the slot in which it arrives.
pub(super) fn as_passed(body: &Body, source: Source) -> Option<(Kind, usize)> {
    let receivers = usize::from(!body.method.is_static());
    match source {
        Source::This => (receivers == 1).then_some((Kind::Object, 0)),
        Source::Parameter(n) => {
            let before: usize = body.signature.kinds().take(n).map(Kind::width).sum();
            Some((body.signature.kinds().nth(n)?, receivers + before))
        }
        Source::Top | Source::Callee | Source::Local { .. } => None,
    }
}
