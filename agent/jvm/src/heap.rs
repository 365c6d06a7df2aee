//! Walking the heap, and what else JVMTI tells of objects.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use super::tool::jvmti;
use super::{Error, Jni, MethodId, Ref, Tool, shielded};

const VISIT_OBJECTS: i32 = 0x100;
const VISIT_ABORT: i32 = 0x8000;
const ONLY_TAGGED_CLASSES: i32 = 0x20;
/// `SetHeapSamplingInterval`'s place in the function table, which `jvmti-sys` stops short of.
const SET_SAMPLING_INTERVAL: usize = 155;

/// What refers to an object. Fields are numbered as in JVMTI's `jvmtiHeapReferenceInfoField`.
#[derive(Clone, Copy, Debug)]
pub enum Referrer {
    /// From an object to its class. Each object that is reached has exactly one.
    Instance,
    Field(u32),
    Element,
    StaticField(u32),
    /// From a class to its loader.
    Loader,
    /// From a class to one of its constants, its supertypes, its signers or its protection domain.
    Class,
    Thread,
    Local(MethodId),
    Jni,
    Jvm,
}

/// One reference. Objects and their classes are known by their tags, where 0 is none.
pub struct Reference<'a> {
    pub referrer: Referrer,
    /// 0 for a root.
    pub from: u64,
    pub from_class: u64,
    pub to: &'a mut u64,
    pub to_class: u64,
    pub to_size: u64,
    /// Where the two objects seem to lie. No specification promises it, so these must be checked,
    /// and may only be compared.
    pub from_address: u64,
    pub to_address: u64,
}

#[derive(Clone, Copy, Default)]
pub enum Verdict {
    Follow,
    Skip,
    #[default]
    Abort,
}

/// Runs while the JVM is paused, so it must take no lock that a Java thread may hold.
pub trait HeapVisitor {
    fn reference(&mut self, reference: Reference) -> Verdict;
    /// Once for each array of primitives that is reached.
    fn primitive_array(&mut self, tag: u64, class: u64, size: u64);
}

/// As `jvmtiHeapCallbacks`.
type Callbacks = [*const (); 16];

impl Tool {
    /// Follows references from the roots. Pauses the JVM.
    pub fn follow_references<V: HeapVisitor>(&self, visitor: &mut V) -> Result<(), Error> {
        let mut callbacks: Callbacks = [null(); 16];
        callbacks[1] = on_reference::<V> as *const ();
        callbacks[3] = on_primitive_array::<V> as *const ();
        let (none, visitor) = (null::<c_void>(), std::ptr::from_mut(visitor));
        // SAFETY: the callbacks have their places' signatures, and get the visitor only meanwhile.
        unsafe { jvmti!(self, FollowReferences(0i32, none, none, callbacks.as_ptr(), visitor)) }
    }

    /// The instances, reachable or not, of the classes that have a tag. Pauses the JVM.
    pub fn instances_of_tagged_classes<'a>(&self, _: Jni<'a>) -> Result<Vec<Ref<'a>>, Error> {
        const FOUND: u64 = u64::MAX;
        extern "C" fn mark(_class: u64, _size: u64, tag: &mut u64, _len: i32, _: *mut ()) -> i32 {
            *tag = FOUND;
            0
        }
        let mut callbacks: Callbacks = [null(); 16];
        callbacks[0] = mark as *const ();
        let (none, callbacks) = (null::<c_void>(), callbacks.as_ptr());
        let (mut len, mut start) = (0i32, null_mut());
        // SAFETY: `mark` has its place's signature. The objects come as references in the caller's
        // frame, and their tags are not asked for.
        unsafe {
            jvmti!(self, IterateThroughHeap(ONLY_TAGGED_CLASSES, none, callbacks, none))?;
            jvmti!(self, GetObjectsWithTags(1i32, &FOUND, &raw mut len, &raw mut start, none))?;
            Ok(self.take_array(start, len))
        }
    }

    pub fn object_size(&self, object: Ref) -> u64 {
        // SAFETY: a size is a `jlong`.
        unsafe { jvmti!(self, GetObjectSize(object) -> u64) }.unwrap_or(0)
    }

    /// Whether that loader has been asked for the class, and has given it.
    pub fn has_resolved(&self, jni: Jni, loader: Ref, class: Ref) -> bool {
        jni.frame(|jni| {
            // SAFETY: it gives references in this frame.
            let known = unsafe { jvmti!(self, GetClassLoaderClasses(loader) -> [Ref]) };
            known.into_iter().flatten().any(|known| jni.is_same(known, class))
        })
    }

    pub fn bytecode(&self, method: MethodId) -> Option<Vec<u8>> {
        // SAFETY: see `MethodId`. It gives bytes.
        unsafe { jvmti!(self, GetBytecodes(method) -> [u8]) }.ok()
    }

    /// Asks for an event about once in so many allocated bytes. One environment at a time can.
    pub fn set_sampling_interval(&self, every: i32) -> Result<(), Error> {
        self.add(super::Capability::SampleAllocations)?;
        // SAFETY: a JVM that grants the capability has the function, with this signature.
        let code = unsafe {
            let table = (*self.env).cast::<unsafe extern "C" fn(*mut c_void, i32) -> u32>();
            (*table.add(SET_SAMPLING_INTERVAL))(self.env.cast(), every)
        };
        Error::check("SetHeapSamplingInterval", code)
    }
}

/// The start of `jvmtiHeapReferenceInfoStackLocal`.
#[repr(C)]
struct StackLocal {
    thread_tag: u64,
    thread_id: u64,
    depth: i32,
    method: MethodId,
}

/// HotSpot keeps an object's address just before the tag that it lends, with the size between.
///
/// # Safety
/// The tag must be lent from a caller's stack frame, so that the words before it are mapped.
#[inline(always)]
pub(crate) unsafe fn address_beside(tag: *const u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { tag.wrapping_sub(2).read_volatile() }
}

extern "C" fn on_reference<V: HeapVisitor>(
    kind: u32,
    detail: *const c_void,
    to_class: u64,
    from_class: u64,
    to_size: u64,
    to: *mut u64,
    from: *const u64,
    _len: i32,
    visitor: &mut V,
) -> i32 {
    // SAFETY: the JVM has lent both tags, unless `from` is null.
    let (from_address, to_address) = unsafe {
        match from {
            _ if from.is_null() => (0, address_beside(to)),
            _ if from == to => (address_beside(to), address_beside(to)),
            // A referrer has no size between its address and its tag.
            _ => (from.wrapping_sub(1).read_volatile(), address_beside(to)),
        }
    };
    // SAFETY: `detail` points to what JVMTI specifies for the kind. `from` is null or a tag, and
    // is copied before `to`, which may be the same tag, is borrowed.
    let (referrer, from, to) = unsafe {
        let referrer = match kind {
            1 => Referrer::Instance,
            2 => Referrer::Field(*detail.cast()),
            3 => Referrer::Element,
            4 => Referrer::Loader,
            8 => Referrer::StaticField(*detail.cast()),
            5..=10 => Referrer::Class,
            21 | 25 => Referrer::Jni,
            24 => Referrer::Local((*detail.cast::<StackLocal>()).method),
            26 => Referrer::Thread,
            _ => Referrer::Jvm,
        };
        (referrer, from.as_ref().copied().unwrap_or(0), &mut *to)
    };
    let reference =
        Reference { referrer, from, from_class, to, to_class, to_size, from_address, to_address };
    match shielded(|| visitor.reference(reference)) {
        Verdict::Follow => VISIT_OBJECTS,
        Verdict::Skip => 0,
        Verdict::Abort => VISIT_ABORT,
    }
}

extern "C" fn on_primitive_array<V: HeapVisitor>(
    class: u64,
    size: u64,
    tag: &u64,
    _len: i32,
    _element_type: u32,
    _elements: *const c_void,
    visitor: &mut V,
) -> i32 {
    shielded(|| visitor.primitive_array(*tag, class, size));
    0
}
