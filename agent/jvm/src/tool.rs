//! A JVMTI environment: capabilities, events, tags and retransformation.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::ptr::null;

use jvmti_sys::jvmtiEnv;

use super::Ref;

/// Calls a JVMTI function. `jvmti-sys` gives the function table; its enums lack the errors and
/// events of later JDKs, so those pass as integers. `-> T` stands for a last parameter that receives
/// a `T`, and `-> [T]` for two that receive a length and an array, which is copied and freed.
///
/// # Safety
/// It needs an `unsafe` block. Nothing checks that the arguments and the result are what the
/// specification lists, with their C types' sizes, or that a `Ref` lasts no longer than its frame.
macro_rules! jvmti {
    (@any $argument:expr) => { _ };
    ($tool:expr, $function:ident($($argument:expr),*)) => {{
        // The environment lives as long as its `Tool`, and HotSpot fills the whole table.
        let function: unsafe extern "C" fn(_, $(jvmti!(@any $argument)),*) -> u32 =
            std::mem::transmute_copy(&(**$tool.env).$function);
        $crate::Error::check(stringify!($function), function($tool.env, $($argument),*))
    }};
    ($tool:expr, $function:ident($($argument:expr),*) -> [$item:ty]) => {{
        let (mut len, mut start) = (0i32, std::ptr::null_mut::<$item>());
        jvmti!($tool, $function($($argument,)* &raw mut len, &raw mut start))
            .map(|()| $tool.take_array(start, len))
    }};
    ($tool:expr, $function:ident($($argument:expr),*) -> $result:ty) => {{
        let mut result = std::mem::zeroed::<$result>();
        jvmti!($tool, $function($($argument,)* &raw mut result)).map(|()| result)
    }};
}
pub(crate) use jvmti;

#[derive(Clone, Copy, Debug)]
pub struct Error {
    function: &'static str,
    code: u32,
}

impl Error {
    pub(crate) fn check(function: &'static str, code: u32) -> Result<(), Error> {
        if code == 0 { Ok(()) } else { Err(Error { function, code }) }
    }

    /// Whether the call failed only because the JVM is starting or ending.
    pub fn is_wrong_phase(self) -> bool {
        self.code == 112
    }

    /// Whether a class was refused because its modifiers had changed.
    pub fn is_about_modifiers(self) -> bool {
        self.code == 70
    }
}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meaning = match self.code {
            60 => ", bad class format",
            62 => ", fails verification",
            79 => ", unmodifiable class",
            98 => ", not available",
            110 => ", out of memory",
            112 => ", the JVM is starting or ending",
            _ => "",
        };
        write!(f, "{} failed with JVMTI error {}{meaning}", self.function, self.code)
    }
}

/// Each is the number of its bit in `jvmtiCapabilities`.
#[derive(Clone, Copy, Debug)]
pub enum Capability {
    TagObjects = 0,
    Bytecodes = 3,
    SourceFiles = 11,
    LineNumbers = 12,
    CurrentThreadCpuTime = 22,
    ThreadCpuTime = 23,
    MonitorEvents = 28,
    CollectionEvents = 31,
    ConstantPool = 35,
    Retransform = 37,
    SampleAllocations = 43,
    VirtualThreads = 44,
}

/// Each is its `jvmtiEvent` number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// This and the next are HotSpot's own, since JDK 21.
    Unmount = 47,
    Mount = 48,
    VmInit = 50,
    VmDeath = 51,
    ThreadStart = 52,
    ThreadEnd = 53,
    ClassFileLoad = 54,
    ClassLoad = 55,
    ClassPrepare = 56,
    MonitorContendedEnter = 75,
    MonitorContendedEntered = 76,
    CollectionStart = 81,
    CollectionFinish = 82,
    SampledAllocation = 86,
    VirtualThreadStart = 87,
    VirtualThreadEnd = 88,
}

pub struct Tool {
    pub(crate) env: *mut jvmtiEnv,
}

// SAFETY: a JVMTI environment belongs to no thread.
unsafe impl Send for Tool {}
// SAFETY: its functions may be called concurrently.
unsafe impl Sync for Tool {}

impl Tool {
    pub fn add(&self, capability: Capability) -> Result<(), Error> {
        // SAFETY: `jvmtiCapabilities` is 128 bits, which are only read.
        unsafe { jvmti!(self, AddCapabilities(&(1u128 << capability as u32))) }
    }

    pub fn enable(&self, event: Event) -> Result<(), Error> {
        // SAFETY: a mode, an event, and null for all threads.
        unsafe { jvmti!(self, SetEventNotificationMode(1u32, event as u32, null::<c_void>())) }
    }

    pub fn disable(&self, event: Event) {
        // SAFETY: as in `enable`.
        let _ =
            unsafe { jvmti!(self, SetEventNotificationMode(0u32, event as u32, null::<c_void>())) };
    }

    /// # Safety
    /// Each callback must have the signature of its event.
    pub(crate) unsafe fn set_callbacks(
        &self,
        callbacks: &[(Event, *const ())],
    ) -> Result<(), Error> {
        let mut table =
            [null::<()>(); Event::VirtualThreadEnd as usize - Event::VmInit as usize + 1];
        for &(event, callback) in callbacks {
            table[event as usize - Event::VmInit as usize] = callback;
        }
        // SAFETY: the caller's promise. JVMTI copies no more of the table than it knows.
        unsafe { jvmti!(self, SetEventCallbacks(table.as_ptr(), size_of_val(&table) as i32)) }
    }

    /// Runs every agent's transformer on the classes again. Pauses the JVM.
    pub fn retransform(&self, classes: &[Ref]) -> Result<(), Error> {
        // SAFETY: a count, and so many references.
        unsafe { jvmti!(self, RetransformClasses(classes.len() as i32, classes.as_ptr())) }
    }

    pub fn tag(&self, object: Ref) -> u64 {
        // SAFETY: a tag is a `jlong`.
        unsafe { jvmti!(self, GetTag(object) -> u64) }.unwrap_or(0)
    }

    pub fn set_tag(&self, object: Ref, tag: u64) {
        // SAFETY: a tag is a `jlong`.
        let _ = unsafe { jvmti!(self, SetTag(object, tag)) };
    }

    pub fn identity_hash(&self, object: Ref) -> u32 {
        // SAFETY: a hash is a `jint`.
        unsafe { jvmti!(self, GetObjectHashCode(object) -> u32) }.unwrap_or(0)
    }

    /// The property as it was when the JVM started.
    pub fn property(&self, name: &CStr) -> Option<String> {
        // SAFETY: the value is a string that JVMTI allocates.
        unsafe { Some(self.take_string(jvmti!(self, GetSystemProperty(name.as_ptr()) -> _).ok()?)) }
    }

    /// `None` on a virtual thread.
    pub fn current_cpu_time(&self) -> Option<u64> {
        // SAFETY: a time is a `jlong`.
        unsafe { jvmti!(self, GetCurrentThreadCpuTime() -> u64) }.ok()
    }

    /// Copies and frees a string.
    ///
    /// # Safety
    /// It must be null, or have come from JVMTI and not be used again.
    pub(crate) unsafe fn take_string(&self, text: *mut c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: the caller's promise. JVMTI's strings end in NUL.
        unsafe {
            let copy = decode(CStr::from_ptr(text));
            let _ = jvmti!(self, Deallocate(text));
            copy
        }
    }

    /// The same for an array.
    ///
    /// # Safety
    /// As for [`Self::take_string`], and it must have `len` items.
    pub(crate) unsafe fn take_array<T: Copy>(&self, start: *mut T, len: i32) -> Vec<T> {
        if start.is_null() {
            return Vec::new();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let copy = std::slice::from_raw_parts(start, len as usize).to_vec();
            let _ = jvmti!(self, Deallocate(start));
            copy
        }
    }
}

/// From the JVM's modified UTF-8.
pub(crate) fn decode(text: &CStr) -> String {
    simd_cesu8::mutf8::decode_lossy(text.to_bytes()).into_owned()
}
