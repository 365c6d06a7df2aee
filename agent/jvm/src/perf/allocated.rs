//! How many bytes each platform thread has allocated, by HotSpot's own count. JVMTI does not tell,
//! and `ThreadMXBean` would run Java code.

use std::fs::File;
use std::os::unix::fs::FileExt;

use jscript_plan::Value;

use crate::os_threads::field_offset;
use crate::{Field, Jni, Ref, Tool};

/// A platform thread, until it ends: the address of HotSpot's `JavaThread`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NativeThread(u64);

/// Places within a `JavaThread`.
pub struct AllocationCounter {
    address: Field,
    jni: u64,
    /// The bytes outside its current allocation buffer.
    retired: u64,
    buffer_start: u64,
    buffer_top: u64,
}

impl AllocationCounter {
    /// `None` if this JVM hides the count. Only for one of the agent's own threads.
    pub fn find(tool: &Tool, jni: Jni) -> Option<Self> {
        let thread = tool.current_thread(jni)?;
        let fields = tool.fields(jni.class_of(thread)?);
        let address = fields.into_iter().find(|field| &*field.name == "eetop")?;
        let buffer = field_offset(&["Thread"], "_tlab")?;
        let in_buffer = |name| Some(buffer + field_offset(&["ThreadLocalAllocBuffer"], name)?);
        Some(AllocationCounter {
            // A thread's JNI environment is a member of it, and a thread is a few KiB.
            jni: (jni.env as u64)
                .checked_sub(address_of(jni, thread, &address)?)
                .filter(|&offset| offset < 1 << 14)?,
            address,
            retired: field_offset(&["Thread"], "_allocated_bytes")?,
            buffer_start: in_buffer("_start")?,
            buffer_top: in_buffer("_top")?,
        })
    }

    /// On a virtual thread, it is the carrier's.
    pub fn of_current(&self, jni: Jni) -> (NativeThread, u64) {
        let thread = jni.env as u64 - self.jni;
        // SAFETY: these are aligned words of the current thread, which is alive.
        let word = |offset| Some(unsafe { ((thread + offset) as *const u64).read_volatile() });
        (NativeThread(thread), self.count(word).unwrap_or(0))
    }

    pub fn of_all(&self, tool: &Tool, jni: Jni) -> Vec<(NativeThread, u64)> {
        // A thread may end at any moment, and reading its freed state this way cannot fault.
        let Ok(memory) = File::open("/proc/self/mem") else { return Vec::new() };
        jni.frame(|jni| {
            let count = |thread| {
                let address = address_of(jni, thread, &self.address)?;
                let bytes = self.count(|offset| {
                    let mut word = [0; 8];
                    memory.read_exact_at(&mut word, address + offset).ok()?;
                    Some(u64::from_ne_bytes(word))
                })?;
                address_of(jni, thread, &self.address).map(|_| (NativeThread(address), bytes))
            };
            tool.all_threads(jni).into_iter().filter_map(count).collect()
        })
    }

    /// A collection may retire the buffer meanwhile, which can miscount that one buffer.
    fn count(&self, word: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        let (retired, start) = (word(self.retired)?, word(self.buffer_start)?);
        let used = word(self.buffer_top)?.saturating_sub(start);
        let is_steady = start != 0 && word(self.buffer_start)? == start;
        Some(retired.saturating_add(if is_steady { used } else { 0 }))
    }
}

/// `None` once the thread has ended.
fn address_of(jni: Jni, thread: Ref, field: &Field) -> Option<u64> {
    match jni.primitive_field(thread, field) {
        Value::Int(address) if address != 0 => Some(address as u64),
        _ => None,
    }
}
