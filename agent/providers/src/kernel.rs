//! The agent's part in `syscall` and `off-cpu`, which fire in the kernel, and in samples that a signal
//! takes: it keeps up to date which Java thread each OS thread is running.

use std::sync::atomic::Ordering::Release;

use jscript_bus::control::Note;
use jscript_bus::{OsThreads, Tally};
use jscript_inspect::Inspector;
use jscript_jvm::{Event, Jni, Report, current_os_thread};

use crate::provider::{Made, Provider, made};

const IDS_HIDDEN: &str = "this JVM hides its threads' OS ids, so in kernel probes a thread that is running \
                          already has no `tid` until it enters a traced method";

struct Kernel;

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    if inspector.plan.needs.os_threads { made(Kernel) } else { Ok(None) }
}

impl Provider for Kernel {
    /// Fills the table, and tells the host where it is. The programs are attached after this.
    fn prepare(&self, inspector: &Inspector, jni: Jni) -> Result<(), String> {
        if !inspector.budget.take(OsThreads::BYTES) {
            return Err("these probes need more memory than this trace has; raise --memory".into());
        }
        inspector.tool.enable(Event::ThreadEnd)?;
        inspector.tool.enable(Event::ThreadStart)?;
        // JDKs before 21 have no virtual threads.
        let _ = inspector.tool.follow_mounts();
        match inspector.tool.os_threads(jni) {
            Some(all) => all
                .into_iter()
                .for_each(|(thread, id)| inspector.threads.add_os_thread(jni, thread, id)),
            None if inspector.plan.needs.kernel => inspector.note(Note::Warning(IDS_HIDDEN.into())),
            None => {}
        }
        inspector.bus.tally(Tally::BusAddress).store(inspector.slot.address().0 as u64, Release);
        Ok(())
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, object, .. }: Report) {
        let threads = &inspector.threads;
        match (event, object) {
            (Event::ThreadStart, Some(thread)) => {
                threads.add_os_thread(jni, thread, current_os_thread())
            }
            (Event::ThreadEnd, _) => threads.remove_os_thread(),
            (Event::Mount, Some(thread)) => threads.mount(jni, thread),
            (Event::Unmount, _) => threads.unmount(),
            _ => {}
        }
    }
}
