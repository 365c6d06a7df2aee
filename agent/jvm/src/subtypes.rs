//! Java's `instanceof`, for objects and for classes.

use super::jni::jni;
use super::{Jni, Ref, Weak};

impl Jni<'_> {
    /// True for the same class too.
    pub fn is_subtype(self, class: Ref, of: Ref) -> bool {
        jni!(self, IsAssignableFrom(class.raw(), of.raw()))
    }

    pub fn is_instance(self, object: Ref, class: &Weak) -> bool {
        let Some(class) = self.upgrade(class) else { return false };
        let is_instance = jni!(self, IsInstanceOf(object.raw(), class.raw()));
        jni!(self, DeleteLocalRef(class.raw()));
        is_instance
    }
}
