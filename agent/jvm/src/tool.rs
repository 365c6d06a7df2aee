//! A JVMTI environment: capabilities, events, tags and retransformation.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::ptr::{null, null_mut};

use jvmti_sys::jvmtiEnv;

use super::Ref;

/// Calls a JVMTI function. `jvmti-sys` gives the function table; its enums lack the errors and
/// events of later JDKs, so those pass as integers. Arguments must have their C types' sizes.
macro_rules! jvmti {
    (@any $argument:expr) => { _ };
    ($tool:expr, $function:ident($($argument:expr),*)) => {{
        let env = $tool.env;
        // SAFETY: the environment lives as long as its `Tool`, and HotSpot fills the whole table.
        // Each caller passes what the JVMTI specification asks for, pointers to live data included.
        let code = unsafe {
            let function: unsafe extern "C" fn(_, $(jvmti!(@any $argument)),*) -> u32 =
                std::mem::transmute_copy(&(**env).$function);
            function(env, $($argument),*)
        };
        $crate::Error::check(stringify!($function), code)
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
    pub(crate) fn from_raw(env: *mut jvmtiEnv) -> Self {
        Tool { env }
    }

    pub fn add(&self, capability: Capability) -> Result<(), Error> {
        let bits = 1u128 << capability as u32;
        jvmti!(self, AddCapabilities(&raw const bits))
    }

    pub fn enable(&self, event: Event) -> Result<(), Error> {
        jvmti!(self, SetEventNotificationMode(1u32, event as u32, null::<c_void>()))
    }

    pub fn disable(&self, event: Event) {
        let _ = jvmti!(self, SetEventNotificationMode(0u32, event as u32, null::<c_void>()));
    }

    pub(crate) fn set_callbacks(&self, callbacks: &[(Event, *const ())]) -> Result<(), Error> {
        let mut table =
            [null::<()>(); Event::VirtualThreadEnd as usize - Event::VmInit as usize + 1];
        for &(event, callback) in callbacks {
            table[event as usize - Event::VmInit as usize] = callback;
        }
        jvmti!(self, SetEventCallbacks(table.as_ptr(), size_of_val(&table) as i32))
    }

    /// Runs every agent's transformer on the classes again. Pauses the JVM.
    pub fn retransform(&self, classes: &[Ref]) -> Result<(), Error> {
        jvmti!(self, RetransformClasses(classes.len() as i32, classes.as_ptr()))
    }

    pub fn tag(&self, object: Ref) -> u64 {
        let mut tag = 0u64;
        let _ = jvmti!(self, GetTag(object.raw(), &raw mut tag));
        tag
    }

    pub fn set_tag(&self, object: Ref, tag: u64) {
        let _ = jvmti!(self, SetTag(object.raw(), tag));
    }

    pub fn identity_hash(&self, object: Ref) -> u32 {
        let mut hash = 0u32;
        let _ = jvmti!(self, GetObjectHashCode(object.raw(), &raw mut hash));
        hash
    }

    /// The property as it was when the JVM started.
    pub fn property(&self, name: &CStr) -> Option<String> {
        let mut value = null_mut();
        jvmti!(self, GetSystemProperty(name.as_ptr(), &raw mut value)).ok()?;
        Some(self.take_string(value))
    }

    /// `None` on a virtual thread.
    pub fn current_cpu_time(&self) -> Option<u64> {
        let mut nanos = 0u64;
        jvmti!(self, GetCurrentThreadCpuTime(&raw mut nanos)).ok().map(|()| nanos)
    }

    /// Copies and frees a string that JVMTI returned.
    pub(crate) fn take_string(&self, text: *mut c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: JVMTI's strings end in NUL.
        let copy = decode(unsafe { CStr::from_ptr(text) });
        let _ = jvmti!(self, Deallocate(text));
        copy
    }

    /// Copies and frees an array that JVMTI returned.
    pub(crate) fn take_array<T: Copy>(&self, start: *mut T, len: i32) -> Vec<T> {
        if start.is_null() {
            return Vec::new();
        }
        // SAFETY: JVMTI returned this many items there.
        let copy = unsafe { std::slice::from_raw_parts(start, len as usize) }.to_vec();
        let _ = jvmti!(self, Deallocate(start));
        copy
    }
}

/// From the JVM's modified UTF-8.
pub(crate) fn decode(text: &CStr) -> String {
    simd_cesu8::mutf8::decode_lossy(text.to_bytes()).into_owned()
}
