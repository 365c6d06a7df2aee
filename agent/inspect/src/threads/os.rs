//! The table that tells eBPF programs and signal handlers which Java thread each OS thread is running.

use jscript_bus::{InAgent, OsThread, encode};
use jscript_engine::live;
use jscript_jvm::{Jni, Ref, Vm, current_os_thread};
use jscript_plan::{Field, Probe};

use super::Threads;

impl Threads {
    /// While the result lives, what this thread asks of the kernel is not charged to the application.
    pub fn enter_agent(&self) -> Option<InAgent<'static>> {
        self.current_entry()?.enter_agent()
    }

    /// This platform thread runs on the OS thread with that id.
    pub fn add_os_thread(&self, jni: Jni, thread: Ref, id: u32) {
        let entry = self.entry(id);
        let _hidden = entry.filter(|_| id == current_os_thread()).and_then(OsThread::enter_agent);
        if let Some((entry, tid)) = entry.zip(self.tid(jni, thread)) {
            entry.own().set(tid, self.name_word(jni, thread), 0);
        }
    }

    pub fn remove_os_thread(&self) {
        self.current_entry().into_iter().for_each(OsThread::remove);
    }

    pub fn mount(&self, jni: Jni, thread: Ref) {
        if let Some((entry, tid)) = self.entry(current_os_thread()).zip(self.tid(jni, thread)) {
            let slot = live::slot_of(&self.engine, tid).unwrap_or(0);
            entry.switch(tid, self.name_word(jni, thread), slot);
        }
    }

    pub fn unmount(&self) {
        self.current_entry().into_iter().for_each(|entry| entry.switch(0, 0, 0));
    }

    /// The current thread has got its slot.
    pub(super) fn claimed(&self, tid: u64, slot: usize) {
        let Some(entry) = self.os_threads.as_ref().and_then(|_| self.entry(current_os_thread()))
        else {
            return;
        };
        if let Some(known) = [entry.own(), entry.mounted()].iter().find(|known| known.tid() == tid)
        {
            return known.set_slot(slot);
        }
        // A virtual thread that was mounted before the trace began, and not one that is leaving.
        if entry.has_switched() {
            return;
        }
        let own_name = |jni: Jni| Some(self.name_word(jni, self.tool.current_thread(jni)?));
        entry.mounted().set(tid, Vm::with_current(own_name).flatten().unwrap_or(0), slot);
    }

    fn entry(&self, id: u32) -> Option<OsThread<'static>> {
        let entry = self.os_threads.as_ref()?.find_or_add(id);
        if entry.is_none() {
            let message = || {
                "there are too many threads: kernel probes and CPU samples lack some ones' context"
                    .into()
            };
            self.engine.warn_once("os threads", message);
        }
        entry
    }

    fn current_entry(&self) -> Option<OsThread<'static>> {
        self.os_threads.as_ref()?.find(current_os_thread())
    }

    /// 0 unless a probe reads the name from here.
    fn name_word(&self, jni: Jni, thread: Ref) -> u64 {
        use Probe::{CpuSample, OffCpu, Syscall};
        let reads_table =
            |probe| matches!(probe, Syscall { .. } | OffCpu { .. } | CpuSample { .. });
        let is_read = self.engine.plan.needs.reads_field(reads_table, Field::ThreadName);
        let name = is_read.then(|| self.tool.thread_name(jni, thread)).flatten();
        name.map_or(0, |name| encode::name(self.engine.names.intern_or_unknown(&name).id))
    }
}
