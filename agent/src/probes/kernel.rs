//! The agent's part in `syscall` and `off-cpu`, which fire in the kernel: it keeps the table that
//! tells the eBPF programs which Java thread each OS thread is running.

use std::sync::atomic::Ordering::Release;

use jscript_bus::control::Note;
use jscript_bus::{Bus, InAgent, OsThread, OsThreads, Tally, encode};
use jscript_plan::{Field, Plan, Read};

use crate::jvm::{Event, Jni, Ref, Vm, current_os_thread};
use crate::trace::Trace;

pub struct KernelProbes {
    table: OsThreads<'static>,
    reads_names: bool,
}

impl KernelProbes {
    /// `None` if the plan has no kernel probe.
    pub fn new(plan: &Plan, bus: Bus<'static>) -> Option<Self> {
        plan.kernel_rules().next()?;
        let mut reads = plan.kernel_rules().flat_map(|(_, rule)| rule.reads());
        let reads_names = reads.any(|read| *read == Read::Field(Field::ThreadName));
        Some(KernelProbes { table: OsThreads::new(bus), reads_names })
    }
}

/// Fills the table, and tells the host where it is. The programs are attached after this.
pub fn prepare(trace: &Trace, jni: Jni) -> Result<(), String> {
    if trace.kernel.is_none() {
        return Ok(());
    }
    if !trace.budget.take(OsThreads::BYTES) {
        return Err("kernel probes need more memory than this trace has; raise --memory".into());
    }
    for event in [Event::ThreadEnd, Event::ThreadStart] {
        trace.tool.enable(event).map_err(|error| error.to_string())?;
    }
    // JDKs before 21 have no virtual threads.
    let _ = trace.tool.follow_mounts();
    match trace.tool.os_threads(jni) {
        Some(threads) => threads.into_iter().for_each(|(thread, id)| add(trace, jni, thread, id)),
        None => trace.note(Note::Warning(
            "this JVM hides its threads' OS ids, so in kernel probes a thread that is running \
             already has no `tid` until it enters a traced method"
                .into(),
        )),
    }
    trace.bus.tally(Tally::BusAddress).store(trace.seat.address() as u64, Release);
    Ok(())
}

fn add(trace: &Trace, jni: Jni, thread: Ref, id: u32) {
    if let (Some(entry), Some(tid)) = (entry(trace, id), trace.probes.threads.tid(jni, thread)) {
        entry.own().set(tid, name(trace, jni, thread), 0);
    }
}

fn entry(trace: &Trace, id: u32) -> Option<OsThread<'static>> {
    let entry = trace.kernel.as_ref()?.table.find_or_add(id);
    if entry.is_none() {
        let message = || "there are too many threads: kernel probes lack some ones' context".into();
        trace.faults.warn_once(trace, "os threads", message);
    }
    entry
}

fn current(trace: &Trace) -> Option<OsThread<'static>> {
    trace.kernel.as_ref()?.table.find(current_os_thread())
}

fn name(trace: &Trace, jni: Jni, thread: Ref) -> u64 {
    let kernel = trace.kernel.as_ref().filter(|kernel| kernel.reads_names);
    kernel.and_then(|_| trace.tool.thread_name(jni, thread)).map_or(0, |name| {
        encode::name(trace.names.intern(&name).map_or(trace.names.unknown.id, |name| name.id))
    })
}

/// While the result lives, what this thread asks of the kernel is not charged to the application.
pub fn enter_agent(trace: &Trace) -> Option<InAgent<'static>> {
    current(trace)?.enter_agent()
}

/// The current thread has got its slot.
pub fn claimed(trace: &Trace, tid: u64, slot: usize) {
    let Some(entry) = trace.kernel.as_ref().and_then(|_| entry(trace, current_os_thread())) else {
        return;
    };
    if let Some(known) = [entry.own(), entry.mounted()].iter().find(|known| known.tid() == tid) {
        return known.set_slot(slot);
    }
    // A virtual thread that was mounted before the trace began.
    let own_name = |jni: Jni| Some(name(trace, jni, trace.tool.current_thread(jni)?));
    entry.mounted().set(tid, Vm::with_current(own_name).flatten().unwrap_or(0), slot);
}

pub fn started(trace: &Trace, jni: Jni, thread: Ref) {
    if trace.kernel.is_some() {
        let id = current_os_thread();
        let _hidden = entry(trace, id).and_then(OsThread::enter_agent);
        add(trace, jni, thread, id);
    }
}

pub fn ended(trace: &Trace) {
    current(trace).into_iter().for_each(OsThread::remove);
}

pub fn mounted(trace: &Trace, jni: Jni, thread: Ref) {
    let entry = entry(trace, current_os_thread());
    if let (Some(entry), Some(tid)) = (entry, trace.probes.threads.tid(jni, thread)) {
        entry.mounted().set(tid, name(trace, jni, thread), trace.threads.slot_of(tid).unwrap_or(0));
    }
}

pub fn unmounted(trace: &Trace, _: Jni, _: Ref) {
    current(trace).into_iter().for_each(|entry| entry.mounted().set(0, 0, 0));
}
