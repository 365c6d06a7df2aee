//! JVMTI's older walk of the heap, which tells little of the objects that refer.

use std::ffi::c_void;

use super::heap::address_beside;
use super::tool::jvmti;
use super::{Error, Tool, Verdict, shielded};

// As `jvmtiObjectReferenceKind`.
const TO_CLASS: u32 = 1;
const BY_FIELD: u32 = 2;

/// An object that something refers to.
pub struct Reached<'a> {
    /// Its class's tag.
    pub class: u64,
    pub size: u64,
    pub tag: &'a mut u64,
    /// See [`super::Reference::to_address`].
    pub address: u64,
}

/// Runs while the JVM is paused, so it must take no lock that a Java thread may hold.
pub trait TargetVisitor {
    /// Once for each object without a tag, before its fields. HotSpot reports a superclass in the
    /// same way, so all classes need tags.
    fn class_of_instance(&mut self, class: Reached) -> Verdict;
    /// Numbered as in [`super::Referrer`].
    fn field(&mut self, index: u32, value: Reached) -> Verdict;
    fn other(&mut self, object: Reached) -> Verdict;
}

impl Tool {
    /// Follows references from the roots. Pauses the JVM.
    pub fn visit_reachable<V: TargetVisitor>(&self, visitor: &mut V) -> Result<(), Error> {
        let (root, local) = (on_root::<V> as *const (), on_local::<V> as *const ());
        let (reference, visitor) = (on_reference::<V> as *const (), std::ptr::from_mut(visitor));
        // SAFETY: the callbacks have their places' signatures, and get the visitor only meanwhile.
        unsafe { jvmti!(self, IterateOverReachableObjects(root, local, reference, visitor)) }
    }
}

/// Gives a `jvmtiIterationControl`.
#[inline(always)]
fn visit(class: u64, size: u64, tag: *mut u64, body: impl FnOnce(Reached) -> Verdict) -> u32 {
    // SAFETY: the JVM has lent the tag for this callback.
    let (address, tag) = unsafe { (address_beside(tag), &mut *tag) };
    match shielded(|| body(Reached { class, size, tag, address })) {
        Verdict::Abort => 0,
        Verdict::Follow => 1,
        Verdict::Skip => 2,
    }
}

extern "C" fn on_root<V: TargetVisitor>(
    _kind: u32,
    class: u64,
    size: u64,
    tag: *mut u64,
    visitor: &mut V,
) -> u32 {
    visit(class, size, tag, |object| visitor.other(object))
}

extern "C" fn on_local<V: TargetVisitor>(
    _kind: u32,
    class: u64,
    size: u64,
    tag: *mut u64,
    _thread: u64,
    _depth: i32,
    _method: *const c_void,
    _slot: i32,
    visitor: &mut V,
) -> u32 {
    visit(class, size, tag, |object| visitor.other(object))
}

extern "C" fn on_reference<V: TargetVisitor>(
    kind: u32,
    class: u64,
    size: u64,
    tag: *mut u64,
    from: u64,
    index: u32,
    visitor: &mut V,
) -> u32 {
    visit(class, size, tag, |object| match (kind, from) {
        (TO_CLASS, 0) => visitor.class_of_instance(object),
        (BY_FIELD, 0) => visitor.field(index, object),
        _ => visitor.other(object),
    })
}
