//! How Java threads lie on OS threads, which JNI and standard JVMTI do not tell.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::os::unix::fs::FileExt;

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
        let fields = self.fields(jni.class_of(self.current_thread(jni)?)?);
        let finder = Finder {
            native_thread: fields.into_iter().find(|field| &*field.name == "eetop")?,
            os_thread: field_offset(&[c"JavaThread", c"Thread"], c"_osthread")?,
            id: field_offset(&[c"OSThread"], c"_thread_id")?,
            memory: File::open("/proc/self/mem").ok()?,
        };
        let threads = self.all_threads(jni).into_iter();
        Some(threads.filter_map(|thread| Some((thread, finder.id_of(jni, thread)?))).collect())
    }
}

struct Finder {
    /// The address of HotSpot's `JavaThread`; 0 once the thread has ended.
    native_thread: Field,
    os_thread: u64,
    id: u64,
    /// A thread may end at any moment, and reading its freed state this way cannot fault.
    memory: File,
}

impl Finder {
    fn id_of(&self, jni: Jni, thread: Ref) -> Option<u32> {
        let native = || jni.primitive_field(thread, &self.native_thread);
        let Value::Int(address) = native() else { return None };
        let os_thread = u64::from_ne_bytes(self.read(address as u64, self.os_thread)?);
        let id = u32::from_ne_bytes(self.read(os_thread, self.id)?);
        (id != 0 && native() == Value::Int(address)).then_some(id)
    }

    fn read<const N: usize>(&self, base: u64, offset: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.memory.read_exact_at(&mut bytes, base.wrapping_add(offset)).ok().map(|()| bytes)
    }
}

/// From the table of its own structs that HotSpot exports for debuggers.
pub(crate) fn field_offset(owners: &[&CStr], field: &CStr) -> Option<u64> {
    let exported = |name: &CStr| {
        // SAFETY: these symbols are each one word of the JVM, which is never unloaded.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).cast::<usize>().as_ref().copied() }
    };
    let mut entry = exported(c"gHotSpotVMStructs").filter(|&it| it != 0 && is_known_jdk())?;
    let stride = exported(c"gHotSpotVMStructEntryArrayStride")?;
    let owner_at = exported(c"gHotSpotVMStructEntryTypeNameOffset")?;
    let field_at = exported(c"gHotSpotVMStructEntryFieldNameOffset")?;
    let offset_at = exported(c"gHotSpotVMStructEntryOffsetOffset")?;
    loop {
        // SAFETY: the table has this layout, and ends with an entry whose names are null.
        unsafe {
            let text = |at| {
                let text = *((entry + at) as *const *const c_char);
                (!text.is_null()).then(|| CStr::from_ptr(text))
            };
            if text(field_at)? == field && owners.contains(&text(owner_at)?) {
                return Some(*((entry + offset_at) as *const u64));
            }
        }
        entry += stride;
    }
}
