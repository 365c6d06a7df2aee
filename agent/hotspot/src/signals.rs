//! The signal handler, which copies its thread's registers and stack.
//!
//! It takes no lock that it could wait for, allocates nothing, and has the kernel read the JVM's
//! memory for it. It stays for good, since a signal may still be on its way when a trace ends.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::thread::Thread;

use libc::siginfo_t;

use crate::buffer::Buffer;
use crate::layout::ThreadLayout;
use crate::memory::Memory;
use crate::registers::interrupted;
use crate::snapshot::{HEAD_WORDS, Head, NativeThread, Registers, Snapshot};

/// Of a deeper stack, only the innermost frames are copied.
const LONGEST_STACK_BYTES: u64 = 128 << 10;
/// A signal's value is a `JavaThread`'s address, and above it the number of its [`Snapshots`].
const ADDRESS_BITS: u32 = 48;

/// By their numbers. A handler only tries the lock, and whoever empties a place waits for handlers.
static RECEIVERS: [RwLock<Option<Arc<Receiver>>>; 64] = [const { RwLock::new(None) }; 64];

/// Adds words of its own to each snapshot.
pub trait Annotate: Send + Sync {
    /// Runs twice in the signal handler, and must give as many words each time. It must not
    /// allocate, lock or panic.
    fn notes(&self, memory: &Memory, os_thread: u32, add: &mut dyn FnMut(u64));
}

struct Receiver {
    number: u16,
    memory: Arc<Memory>,
    layout: ThreadLayout,
    buffer: Buffer,
    annotate: Box<dyn Annotate>,
    reader: OnceLock<Thread>,
}

/// Takes the snapshots that its timers and requests cause, until it is dropped.
pub struct Snapshots {
    receiver: Arc<Receiver>,
    pub(crate) signal: c_int,
}

impl Snapshots {
    pub fn new(bytes: usize, annotate: Box<dyn Annotate>) -> Result<Self, String> {
        static NUMBERS: AtomicU16 = AtomicU16::new(0);
        let memory = Memory::open().map_err(|error| {
            format!("this JVM may not read /proc/self/mem, as after setcap or setuid ({error})")
        })?;
        let layout = ThreadLayout::find().map_err(|it| format!("this JVM does not export {it}"))?;
        let signal = install().ok_or("every real-time signal of this JVM is taken or blocked")?;
        let numbers = RECEIVERS.iter().map(|_| NUMBERS.fetch_add(1, Relaxed));
        let mut places =
            numbers.filter_map(|number| Some((number, place(number).try_write().ok()?)));
        let (number, mut place) =
            places.find(|(_, it)| it.is_none()).ok_or("too many traces are sampling this JVM")?;
        let (memory, buffer, reader) = (Arc::new(memory), Buffer::new(bytes), OnceLock::new());
        let receiver = Arc::new(Receiver { number, memory, layout, buffer, annotate, reader });
        *place = Some(receiver.clone());
        Ok(Snapshots { receiver, signal })
    }

    /// The current thread is unparked whenever the buffer is filling.
    pub fn wake_current_thread(&self) {
        let _ = self.receiver.reader.set(std::thread::current());
    }

    /// Those since the last call, for one thread at a time.
    pub fn drain(&self, mut read: impl FnMut(&Snapshot)) {
        self.receiver.buffer.drain(|record| Snapshot::parse(record).iter().for_each(&mut read));
    }

    /// Asks for a snapshot now, if the thread is running Java code. Any other may be in a system
    /// call, which a signal would interrupt.
    pub fn request(&self, thread: NativeThread) {
        /// As `siginfo_t`, for `SI_QUEUE`.
        #[repr(C)]
        struct Queued([c_int; 4], libc::pid_t, libc::uid_t, u64, [u64; 12]);

        let Receiver { memory, layout, .. } = &*self.receiver;
        if memory.field(thread.address, layout.state) == Some(layout.in_java) && self.is_handled() {
            let pid = std::process::id() as libc::pid_t;
            let info =
                Queued([self.signal, 0, libc::SI_QUEUE, 0], pid, 0, self.value(thread), [0; 12]);
            // SAFETY: the kernel only reads `info`, and refuses a thread that has ended.
            unsafe {
                libc::syscall(libc::SYS_rt_tgsigqueueinfo, pid, thread.id, self.signal, &info)
            };
        }
    }

    /// False once other code has put its own handler in place of ours.
    pub fn is_handled(&self) -> bool {
        handler_of(self.signal) == Some(handle as *const () as usize)
    }

    pub(crate) fn value(&self, thread: NativeThread) -> u64 {
        (u64::from(self.receiver.number) << ADDRESS_BITS) + thread.address % (1 << ADDRESS_BITS)
    }

    pub(crate) fn memory(&self) -> (Arc<Memory>, ThreadLayout) {
        (self.receiver.memory.clone(), self.receiver.layout)
    }
}

impl Drop for Snapshots {
    fn drop(&mut self) {
        *place(self.receiver.number).write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

fn place(number: u16) -> &'static RwLock<Option<Arc<Receiver>>> {
    &RECEIVERS[usize::from(number) % RECEIVERS.len()]
}

fn handler_of(signal: c_int) -> Option<usize> {
    // SAFETY: all zeros is a `sigaction`, and this only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (libc::sigaction(signal, null(), &mut action) == 0).then_some(action.sa_sigaction)
    }
}

/// The signal that has the handler: a real-time one that nobody else has taken. Libraries take
/// theirs from either end, and the JDK the third from last, so the search starts in between.
fn install() -> Option<c_int> {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let (signals, ours) =
        (libc::SIGRTMIN() + 12..libc::SIGRTMAX() - 4, handle as *const () as usize);
    // SAFETY: all zeros is an empty set and a `sigaction`, and `handle` has a handler's signature.
    // With `SA_ONSTACK` it also runs safely on a thread that has called into Go.
    unsafe {
        let (mut blocked, mut action): (libc::sigset_t, libc::sigaction) = std::mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut blocked);
        let mut usable = signals.filter(|&signal| libc::sigismember(&blocked, signal) == 0);
        let signal =
            usable.find(|&it| [Some(ours), Some(libc::SIG_DFL)].contains(&handler_of(it)))?;
        action.sa_sigaction = ours;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // Another profiler's handler must not find the thread inside this one.
        libc::sigfillset(&mut action.sa_mask);
        (libc::sigaction(signal, &action, null_mut()) == 0).then_some(signal)
    }
}

extern "C" fn handle(_: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes these, and each thread has its own `errno`. For a signal that came
    // from elsewhere, the value and the overrun are any numbers.
    unsafe {
        let (info, errno) = (&*info, *libc::__errno_location());
        let value = info.si_value().sival_ptr as u64;
        let number = (value >> ADDRESS_BITS) as u16;
        if let Ok(place) = place(number).try_read()
            && let Some(receiver) = place.as_ref().filter(|it| it.number == number)
            && [libc::SI_TIMER, libc::SI_QUEUE].contains(&info.si_code)
        {
            // A timer's overrun lies where another signal has its sender's user.
            let overrun = if info.si_code == libc::SI_TIMER { info.si_uid() } else { 0 };
            let thread = libc::syscall(libc::SYS_gettid) as u64;
            if let Some(head) = interrupted(&receiver.memory, context as u64) {
                let head = Head { thread, intervals: 1 + u64::from(overrun), ..head };
                receiver.take(value % (1 << ADDRESS_BITS), head);
            }
        }
        *libc::__errno_location() = errno;
    }
}

impl Receiver {
    fn take(&self, thread: u64, mut head: Head) -> Option<()> {
        let (memory, layout) = (&self.memory, &self.layout);
        let anchor: [u8; 24] = memory.array(thread + layout.anchor)?;
        let of_anchor = |offset: u64| {
            anchor.get(offset as usize..)?.first_chunk().copied().map(u64::from_ne_bytes)
        };
        let last = layout.last_frame;
        head.anchor =
            Registers { pc: of_anchor(last.pc)?, sp: of_anchor(last.sp)?, fp: of_anchor(last.fp)? };
        head.state = memory.field(thread, layout.state)?;
        head.stack_base = memory.field(thread, layout.stack_base)?;
        // The word below a frame is where its callee returns to.
        let innermost = if head.anchor.sp == 0 { head.registers.sp } else { head.anchor.sp };
        head.stack_start = innermost.saturating_sub(8) & !7;
        let used = head.stack_base.saturating_sub(head.stack_start);
        let is_on_stack = used <= memory.field(thread, layout.stack_size)?;
        let wanted = if is_on_stack { used.min(LONGEST_STACK_BYTES) as usize / 8 } else { 0 };
        self.annotate.notes(memory, head.thread as u32, &mut |_| head.notes_len += 1);

        // The last room is for snapshots without their stacks, which still count.
        let (bare, spare) = (HEAD_WORDS + head.notes_len as usize, self.buffer.capacity() / 16);
        let claim =
            self.buffer.claim(bare + wanted, spare).or_else(|| self.buffer.claim(bare, 0))?;
        let (start, stack) = claim.words.split_at_checked(bare)?;
        head.stack_len = self.copy(head.stack_start, stack);
        let mut words = start.iter();
        let mut add = |word| words.next().into_iter().for_each(|it| it.store(word, Relaxed));
        bytemuck::cast_ref::<Head, [u64; HEAD_WORDS]>(&head).iter().for_each(|&word| add(word));
        self.annotate.notes(memory, head.thread as u32, &mut add);
        let reader = self.reader.get().filter(|_| claim.is_filling);
        drop(claim);
        reader.map(Thread::unpark)
    }

    /// Gives the number of words that could be read.
    fn copy(&self, from: u64, to: &[AtomicU64]) -> u64 {
        let (file, start) = (self.memory.descriptor(), to.as_ptr().cast_mut().cast());
        // SAFETY: atomics may be written through a shared reference, and these are claimed.
        let copied = unsafe { libc::pread(file, start, size_of_val(to), from as i64) };
        copied.max(0) as u64 / 8
    }
}
