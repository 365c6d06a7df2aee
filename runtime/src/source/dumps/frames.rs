//! `frame(pattern)` for a dump, which tells only the methods' names.

use std::collections::HashMap;
use std::sync::Arc;

use jscript_plan::{MethodFacts, Pattern, PatternId, TypeFacts, is_interface_proxy, proxied_class};

const JDK_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];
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
        let is_match =
            |it: &&Arc<str>| *known.entry((*it).clone()).or_insert_with(|| fits(pattern, it));
        frames.iter().find(is_match).map(|frame| &**frame)
    }
}

fn fits(pattern: &Pattern, frame: &str) -> bool {
    let Some((class, name)) = frame.rsplit_once('.') else { return false };
    let is_generated = is_interface_proxy(class)
        || proxied_class(class).is_some()
        || class.contains("$$Lambda")
        || class.contains("$$FastClass");
    let in_jdk = JDK_PACKAGES.iter().any(|package| class.starts_with(package));
    let class = TypeFacts { name: class, in_jdk, ..TypeFacts::default() };
    !is_generated && pattern.matches_method(&class, &MethodFacts { name, ..MethodFacts::default() })
}
