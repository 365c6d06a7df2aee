//! The CPU clocks of this process's threads, and timers on them. They need no perf events.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;
use std::ptr::null_mut;

use libc::{clockid_t, itimerspec, timespec};

use crate::signals::Snapshots;
use crate::snapshot::NativeThread;

const SECOND: u64 = 1_000_000_000;

/// The kernel names a thread's clock by the complement of its id, and three bits for the kind.
fn clock(os_thread: u32) -> clockid_t {
    (!os_thread << 3 | 6) as clockid_t
}

/// In nanoseconds. `None` once the thread has ended.
pub fn cpu_time(os_thread: u32) -> Option<u64> {
    let mut time = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    let status = unsafe { libc::clock_gettime(clock(os_thread), &mut time) };
    (status == 0).then_some(time.tv_sec as u64 * SECOND + time.tv_nsec as u64)
}

/// Causes a snapshot each time its thread has used an interval of CPU time, until it is dropped.
pub struct CpuTimer(c_int);

impl CpuTimer {
    /// `first` is a time on the thread's clock.
    pub fn start(to: &Snapshots, thread: NativeThread, first: u64, every: u64) -> io::Result<Self> {
        let time =
            |nanos: u64| timespec { tv_sec: (nanos / SECOND) as _, tv_nsec: (nanos % SECOND) as _ };
        let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        // SAFETY: all zeros is a `sigevent`, and these are the system calls' parameters.
        unsafe {
            let (mut event, mut id): (libc::sigevent, c_int) = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_notify_thread_id = thread.id as c_int;
            event.sigev_signo = to.signal;
            event.sigev_value.sival_ptr = to.value(thread) as _;
            check(libc::syscall(libc::SYS_timer_create, clock(thread.id), &event, &mut id))?;
            let timer = CpuTimer(id);
            let times = itimerspec { it_interval: time(every), it_value: time(first) };
            let old = null_mut::<itimerspec>();
            check(libc::syscall(libc::SYS_timer_settime, id, libc::TIMER_ABSTIME, &times, old))?;
            Ok(timer)
        }
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.0) };
    }
}
