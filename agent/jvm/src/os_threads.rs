//! How Java threads lie on OS threads, which JNI and standard JVMTI do not tell.

use jscript_hotspot::{Memory, NativeThread};
use jscript_plan::Value;

use super::{Field, Jni, Ref, Tool, is_known_jdk};

/// The id of the current OS thread. `gettid` would itself be a system call to hide.
pub fn current_os_thread() -> u32 {
    let mut clock = 0;
    // SAFETY: the thread is alive, and the pointer is to a clock id.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
    // The kernel names a thread's clock by the complement of its id, and three bits for the kind.
    (!clock >> 3) as u32
}

impl Tool {
    /// Each platform thread with its OS thread's id. `None` if this JVM hides them.
    pub fn os_threads<'a>(&self, jni: Jni<'a>) -> Option<Vec<(Ref<'a>, u32)>> {
        let (finder, threads) = (ThreadFinder::new(self, jni)?, self.all_threads(jni).into_iter());
        Some(threads.filter_map(|thread| Some((thread, finder.find(jni, thread)?.id))).collect())
    }
}

pub struct ThreadFinder {
    /// The address of HotSpot's `JavaThread`; 0 once the thread has ended.
    native_thread: Field,
    os_thread: u64,
    id: u64,
    /// A thread may end at any moment, and reading its freed state this way cannot fault.
    memory: Memory,
}

impl ThreadFinder {
    /// `None` if this JVM hides its threads' ids. Only for one of the agent's own threads.
    pub fn new(tool: &Tool, jni: Jni) -> Option<Self> {
        let fields = tool.fields(jni.class_of(tool.current_thread(jni)?)?);
        Some(ThreadFinder {
            native_thread: fields.into_iter().find(|field| &*field.name == "eetop")?,
            os_thread: field_offset(&["JavaThread", "Thread"], "_osthread")?,
            id: field_offset(&["OSThread"], "_thread_id")?,
            memory: Memory::open().ok()?,
        })
    }

    pub fn find(&self, jni: Jni, thread: Ref) -> Option<NativeThread> {
        let native = || jni.primitive_field(thread, &self.native_thread);
        let Value::Int(address) = native() else { return None };
        let os_thread = self.memory.word((address as u64).wrapping_add(self.os_thread))?;
        let id = u32::from_ne_bytes(self.memory.array(os_thread.wrapping_add(self.id))?);
        let is_alive = id != 0 && native() == Value::Int(address);
        is_alive.then_some(NativeThread { id, address: address as u64 })
    }
}

/// In one of HotSpot's own structs.
pub(crate) fn field_offset(owners: &[&str], field: &str) -> Option<u64> {
    is_known_jdk().then(|| jscript_hotspot::field_offset(owners, field))?
}
