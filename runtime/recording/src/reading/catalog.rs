//! What is known of a recording before it is played.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::stretch::Method;
use crate::stored::about::About;

#[derive(Default)]
pub struct Catalog {
    pub about: About,
    pub span: Range<u64>,
    pub utc_offset: i32,
    /// Those that it has calls of.
    pub methods: FxHashSet<Rc<Method>>,
    /// The methods and the classes that its other events are about. A class has no method's name.
    pub subjects: FxHashSet<Rc<Method>>,
    /// Its events have no traced stack, but real ones; and which methods it traced is not known.
    pub is_foreign: bool,
}
