//! Weak global references.

use std::ptr::{NonNull, null_mut};

use jni::sys::_jobject;

use crate::jni::jni;
use crate::{Jni, Ref, Vm};

/// A reference that any thread may use, and that keeps nothing alive.
pub struct Weak(NonNull<_jobject>);

// SAFETY: weak global references belong to no thread.
unsafe impl Send for Weak {}
// SAFETY: as above, and they never change.
unsafe impl Sync for Weak {}

impl Drop for Weak {
    fn drop(&mut self) {
        Vm::with_current(|jni| jni!(jni, DeleteWeakGlobalRef(self.0.as_ptr())));
    }
}

impl<'a> Jni<'a> {
    pub fn weak(self, object: Ref) -> Option<Weak> {
        NonNull::new(jni!(self, NewWeakGlobalRef(object.raw()))).map(Weak)
    }

    pub fn upgrade(self, weak: &Weak) -> Option<Ref<'a>> {
        self.local(jni!(self, NewLocalRef(weak.0.as_ptr())))
    }

    pub fn refers_to(self, weak: &Weak, object: Ref) -> bool {
        jni!(self, IsSameObject(weak.0.as_ptr(), object.raw()))
    }

    /// Whether its object has been collected.
    pub fn is_cleared(self, weak: &Weak) -> bool {
        jni!(self, IsSameObject(weak.0.as_ptr(), null_mut()))
    }
}
