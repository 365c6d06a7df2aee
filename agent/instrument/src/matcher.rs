//! The inspector, with all the patterns that choose what is woven.

use std::ops::Deref;
use std::sync::Arc;

use jscript_inspect::Inspector;
use jscript_plan::Pattern;

pub struct Matcher {
    /// The plan's patterns, and then those of the hooks.
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) inspector: Arc<Inspector>,
}

impl Deref for Matcher {
    type Target = Inspector;

    fn deref(&self) -> &Inspector {
        &self.inspector
    }
}
