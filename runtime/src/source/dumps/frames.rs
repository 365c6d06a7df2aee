//! `frame(pattern)` for a dump, which tells only the methods' names.

use std::collections::HashMap;
use std::sync::Arc;

use jscript_plan::{Pattern, PatternId};

/// The answers are forgotten when there are this many, so that memory stays bounded.
const MOST_KNOWN: usize = 100_000;

/// Each pattern, with its answers so far.
pub struct Frames(Vec<(Pattern, HashMap<Arc<str>, bool>)>);

impl Frames {
    pub fn new(patterns: impl Iterator<Item = Pattern>) -> Self {
        Frames(patterns.map(|pattern| (pattern, HashMap::new())).collect())
    }

    /// `frames` are innermost first.
    pub fn first_match<'f>(&mut self, frames: &'f [Arc<str>], id: PatternId) -> Option<&'f str> {
        let (pattern, known) = &mut self.0[id];
        if known.len() >= MOST_KNOWN {
            known.clear();
        }
        let is_match = |it: &&Arc<str>| {
            *known.entry((*it).clone()).or_insert_with(|| pattern.matches_frame(it))
        };
        frames.iter().find(is_match).map(|frame| &**frame)
    }
}
