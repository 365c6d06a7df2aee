//! The functions through which the JVM loads the agent.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, LazyLock, Mutex};

use jni::sys::JavaVM;

use jscript_bus::lock;
use jscript_jvm::{Event, Listener, Report, Vm, shielded};

use crate::helper::HELPER_CLASS;
use crate::listener;

/// What each `-agentpath` asked for, until the JVM is ready for it. A launched JVM may also preload
/// the agent.
#[derive(Default)]
struct AwaitingStart(Mutex<BTreeSet<String>>);

static AWAITING_START: LazyLock<Arc<AwaitingStart>> = LazyLock::new(Arc::default);

/// # Safety
/// `vm` must be the JVM, and `options` null or a C string.
unsafe fn begin(vm: *mut JavaVM, options: *const c_char) -> String {
    // SAFETY: the caller vouches for the pointer.
    unsafe { Vm::remember(vm, HELPER_CLASS) };
    // The target's standard error is not ours to write to.
    std::panic::set_hook(Box::new(|panic| crate::trace::report_panic(&panic.to_string())));
    if options.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for the pointer.
    unsafe { CStr::from_ptr(options) }.to_string_lossy().into()
}

/// Returns 0 or an `errno`.
#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnAttach(
    vm: *mut JavaVM,
    options: *const c_char,
    _: *mut c_void,
) -> i32 {
    // SAFETY: the JVM passes null or a C string.
    let outcome = shielded(|| Some(listener::start(&unsafe { begin(vm, options) })));
    match outcome {
        Some(Ok(())) => 0,
        Some(Err(error)) => error.raw_os_error().unwrap_or(libc::EINVAL),
        None => libc::EINVAL,
    }
}

/// Always succeeds, since a failure would stop the JVM from starting.
#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    shielded(|| {
        // SAFETY: the JVM passes null or a C string.
        let options = unsafe { begin(vm, options) };
        // An idle agent must not ask for JVMTI: that slows virtual threads for good.
        if options.is_empty() && Vm::tells_when_started() {
            return listener::start(&options).ok();
        }
        lock(&AWAITING_START.0).insert(options);
        let tool = Vm::lasting_tool()?;
        tool.listen(Arc::<AwaitingStart>::downgrade(&AWAITING_START)).ok()?;
        tool.enable(Event::VmInit).ok()
    });
    0
}

impl Listener for AwaitingStart {
    fn report(&self, _: Report) {
        lock(&self.0).iter().for_each(|options| drop(listener::start(options)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn Agent_OnUnload(_: *mut JavaVM) {
    shielded(listener::stop);
}
