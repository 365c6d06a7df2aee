//! The JVM itself, and the agent's own threads in it.

use std::ffi::{CStr, c_void};
use std::io;
use std::ptr::{self, NonNull, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use jni::sys::{JNI_OK, JNI_VERSION_1_8, JavaVM, JavaVMAttachArgs};

use super::{Jni, Tool, shielded};

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(null_mut());

const LIST_JVMS: &CStr = c"JNI_GetCreatedJavaVMs";

pub(crate) fn symbol(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: it only looks the name up.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

static HELPER_CLASS: OnceLock<&str> = OnceLock::new();

/// The class that woven code calls, in the JVM's form.
pub fn helper_class() -> &'static str {
    HELPER_CLASS.get().copied().unwrap_or_default()
}

/// Such as 8 or 25.
pub fn jdk_version() -> u32 {
    static VERSION: OnceLock<Option<u32>> = OnceLock::new();
    let read = || {
        let version = Vm::lasting_tool()?.property(c"java.vm.specification.version")?;
        version.strip_prefix("1.").unwrap_or(&version).parse().ok()
    };
    VERSION.get_or_init(read).unwrap_or(u32::MAX)
}

/// Whether HotSpot's private structures are as this agent knows them. A later JDK's are left alone.
pub fn is_known_jdk() -> bool {
    jdk_version() <= 25
}

/// Whether it is also a build that is known to generate OpenJDK's own code. Graal's compiler does not.
pub fn is_known_build() -> bool {
    const VENDORS: [&str; 11] = [
        "Amazon",
        "Azul",
        "BellSoft",
        "Debian",
        "Eclipse Adoptium",
        "Microsoft",
        "Oracle",
        "Private Build",
        "Red Hat",
        "SAP",
        "Ubuntu",
    ];
    let property = |name| Vm::lasting_tool().and_then(|it| it.property(name)).unwrap_or_default();
    let vendor = property(c"java.vm.vendor");
    is_known_jdk()
        && VENDORS.iter().any(|known| vendor.starts_with(known))
        && property(c"java.vm.name").ends_with(" Server VM")
        && !property(c"java.vm.version").contains("jvmci")
}

pub fn is_jdk_8() -> bool {
    jdk_version() == 8
}

/// Gives freed memory back to the system, as `jcmd System.trim_native_heap` does. Weaving leaves some
/// megabytes in its thread's arena, and the next trace's thread may get another.
pub fn trim_native_heap() {
    // A trim keeps threads from their arenas for about 150 ms for each GiB that is free.
    const MOST_FREE: u32 = 256 << 20;
    // SAFETY: both take each arena's lock, and touch only free memory.
    unsafe {
        if (libc::mallinfo().fordblks as u32) < MOST_FREE {
            libc::malloc_trim(0);
        }
    }
}

pub struct Vm;

impl Vm {
    /// # Safety
    /// `vm` must be what the JVM gave to an entry point. Nothing else here may be called before.
    pub unsafe fn remember(vm: *mut JavaVM, helper_class: &'static str) {
        let _ = HELPER_CLASS.set(helper_class);
        VM.store(vm, Relaxed);
    }

    fn environment<T>(version: i32) -> Option<*mut T> {
        let (vm, mut env) = (VM.load(Relaxed), null_mut());
        // SAFETY: the JVM gave this pointer to our entry point, before any other code of ours ran.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, version) };
        (status == JNI_OK).then_some(env.cast())
    }

    /// The agent's first JVMTI environment, which is never disposed of. A thread that ends while
    /// HotSpot has none stays on its list of JVMTI states, and the next agent to enable an event
    /// writes into the freed thread (`JavaThread::exit` tests `environments_might_exist`).
    pub fn lasting_tool() -> Option<&'static Tool> {
        static LASTING: OnceLock<Tool> = OnceLock::new();
        if LASTING.get().is_none() {
            let _ = LASTING.set(Self::create_tool()?);
        }
        LASTING.get()
    }

    /// A new JVMTI environment, with capabilities, callbacks and tags of its own.
    pub fn new_tool() -> Option<Tool> {
        Self::lasting_tool().and_then(|_| Self::create_tool())
    }

    fn create_tool() -> Option<Tool> {
        Self::environment(jvmti_sys::JVMTI_VERSION_1_2 as i32).map(|env| Tool { env })
    }

    /// Whether [`Self::await_start`] can wait for it. JDK 21 was the first to have that function for
    /// virtual threads, and the first to list a JVM only once it has started.
    pub fn tells_when_started() -> bool {
        symbol(c"JVM_VirtualThreadStart").is_some() && symbol(LIST_JVMS).is_some()
    }

    /// Waits until threads can be attached to the JVM.
    pub fn await_start() {
        type List = unsafe extern "C" fn(*mut *mut JavaVM, i32, *mut i32) -> i32;
        let Some(list) = symbol(LIST_JVMS).filter(|_| Self::tells_when_started()) else { return };
        let (mut vm, mut count) = (null_mut(), 0);
        while count == 0 {
            std::thread::sleep(Duration::from_millis(10));
            // SAFETY: JNI declares the function so, and there is room for one JVM.
            unsafe { std::mem::transmute::<NonNull<c_void>, List>(list)(&mut vm, 1, &mut count) };
        }
    }

    /// Whether the JVM was started with a port for debuggers.
    pub fn can_be_debugged() -> bool {
        let is_debugger = |mapping: &[u8]| mapping.ends_with(b"/libjdwp.so");
        let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
        maps.split(|&byte| byte == b'\n').any(is_debugger)
    }

    /// `None` on a thread that the JVM does not know.
    pub fn with_current<T>(body: impl FnOnce(Jni) -> T) -> Option<T> {
        // SAFETY: the environment is this thread's, and does not outlive `body`.
        Self::environment(JNI_VERSION_1_8).map(|env| body(unsafe { Jni::from_raw(env) }))
    }

    /// Starts a daemon thread of the JVM, which runs `first` before any Java code.
    pub fn spawn(
        name: &'static CStr,
        first: fn(),
        body: impl FnOnce(Jni) + Send + 'static,
    ) -> io::Result<JoinHandle<()>> {
        std::thread::Builder::new().name(name.to_string_lossy().into()).spawn(move || {
            first();
            let (vm, mut env) = (VM.load(Relaxed), null_mut());
            let mut arguments = JavaVMAttachArgs {
                version: JNI_VERSION_1_8,
                name: name.as_ptr().cast_mut(),
                group: null_mut(),
            };
            // SAFETY: as in `environment`; the thread has no Java frames when it detaches.
            unsafe {
                let attach = (**vm).v1_4.AttachCurrentThreadAsDaemon;
                if attach(vm, &mut env, ptr::from_mut(&mut arguments).cast()) == JNI_OK {
                    shielded(|| Jni::from_raw(env.cast()).frame(body));
                    ((**vm).v1_1.DetachCurrentThread)(vm);
                }
            }
        })
    }
}
