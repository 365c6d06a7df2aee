//! The functions through which the JVM loads the agent.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;

use jni::sys::JavaVM;

use super::{Event, Vm, shielded};
use crate::lock;
use crate::session::listener;

/// What each `-agentpath` asked for, until the JVM is ready for it. A launched JVM may also preload
/// the agent.
static AT_START: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// # Safety
/// `options` must be null or end in NUL.
unsafe fn begin(vm: *mut JavaVM, options: *const c_char) -> String {
    Vm::remember(vm);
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
        lock(&AT_START).insert(options);
        let tool = Vm::lasting_tool()?;
        tool.set_callbacks(&[(Event::VmInit, vm_init as *const ())]).ok()?;
        tool.enable(Event::VmInit).ok()
    });
    0
}

extern "C" fn vm_init(_: *mut c_void, _: *mut c_void, _: *mut c_void) {
    shielded(|| lock(&AT_START).iter().for_each(|options| drop(listener::start(options))));
}

#[unsafe(no_mangle)]
extern "C" fn Agent_OnUnload(_: *mut JavaVM) {
    shielded(listener::stop);
}
