//! One trace: the layers, wired together. Nothing below knows of it.
#![allow(unsafe_code)]

use std::os::fd::OwnedFd;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use jscript_bus::Tally;
use jscript_bus::control::Settings;
use jscript_engine::live::{self, Live};
use jscript_engine::trace_slots::TRACE_SLOTS;
use jscript_engine::{Clock, Engine, Handle, Outbox, Thread, finish_keeping};
use jscript_inspect::Inspector;
use jscript_instrument::{
    HotSwaps, Instrument, about_unused_patterns, resolve_patterns, transform,
};
use jscript_jvm::{Capability, ClassBytes, Event, Jni, Listener, Report, Tool, Vm, calls};
use jscript_plan::{Plan, SharedFound};
use jscript_providers::Providers;
use jscript_search::Search;

/// By trace slot.
static PUBLISHED: [RwLock<Option<Arc<Trace>>>; TRACE_SLOTS] =
    [const { RwLock::new(None) }; TRACE_SLOTS];
/// The same for probes, which take no lock. Valid for as long as one can run.
static FOR_PROBES: [AtomicPtr<Trace>; TRACE_SLOTS] =
    [const { AtomicPtr::new(null_mut()) }; TRACE_SLOTS];

pub struct Trace {
    pub live: Live,
    pub search: Option<Arc<Search>>,
    pub providers: Providers,
    pub instrument: Arc<Instrument>,
    pub inspector: Arc<Inspector>,
}

impl Trace {
    /// Changes nothing in the JVM yet. [`Self::end`] must follow.
    pub fn new(
        jni: Jni,
        plan: Plan,
        settings: Settings,
        memory: OwnedFd,
        outbox: Arc<Outbox>,
    ) -> Result<Arc<Self>, String> {
        let (hot_swaps, tool) = (HotSwaps::watch()?, new_tool()?);
        let patterns = resolve_patterns(jni, &tool, &plan.patterns, &outbox)?;
        let found = SharedFound::default();
        let patterns = patterns.into_iter().map(|it| it.with_found(&found)).collect();
        let clock = Clock::new(&settings, calls::has_leaf_calls(jni));
        let engine = Arc::new(Engine::new(plan, patterns, settings, clock, memory, outbox)?);
        let inspector = Arc::new(Inspector::new(jni, tool, engine.clone())?);
        let providers = Providers::new(inspector.clone(), jni)?;
        let instrument = Instrument::new(inspector.clone(), providers.wishes(), hot_swaps)?;
        let search = Search::new(instrument.clone(), found)?;
        let slot = engine.slot.index();
        let trace =
            Arc::new(Trace { live: Live::new(engine), search, providers, instrument, inspector });
        FOR_PROBES[slot].store(Arc::as_ptr(&trace).cast_mut(), Release);
        *PUBLISHED[slot].write().unwrap_or_else(PoisonError::into_inner) = Some(trace.clone());
        Ok(trace)
    }

    /// Weaves, but fires nothing yet. Stops early once `is_wanted` turns false.
    pub fn prepare(self: &Arc<Self>, jni: Jni, is_wanted: &dyn Fn() -> bool) -> Result<(), String> {
        self.inspector.tool.listen(Arc::<Self>::downgrade(self))?;
        self.inspector.tool.enable(Event::VmDeath)?;
        self.inspector.prepare(jni)?;
        self.instrument.start(jni, is_wanted)?;
        self.providers.prepare(jni)
    }

    pub fn arm(&self, jni: Jni, began: SystemTime) -> Result<(), String> {
        self.inspector.clock.begin(began);
        self.providers.start(jni)?;
        self.search.iter().try_for_each(Search::start)?;
        self.live.arm();
        Ok(())
    }

    /// Fires the probes that precede `END`.
    pub fn flush(&self, jni: Jni) {
        self.inspector.forget_fields(jni);
        self.providers.flush(jni);
        let missed = calls::take_missed(jni, self.inspector.slot.index());
        self.inspector.bus.count(Tally::Lost, missed);
    }

    /// After [`Self::flush`]. Nothing fires from here on.
    pub fn finish(&self, jni: Jni) {
        let Inspector { engine, threads, tool, .. } = &*self.inspector;
        if engine.keeper.is_some() {
            let named = |it| Some((threads.tid(jni, it)?, tool.thread_name(jni, it)?));
            let stopped = self.live.stop_threads();
            finish_keeping(engine, stopped, tool.all_threads(jni).into_iter().filter_map(named));
        }
        about_unused_patterns(&self.instrument, jni);
        self.live.disarm();
    }

    /// Undoes all. Gives the trace back if it cannot be freed yet.
    pub fn end(self: Arc<Self>, jni: Jni) -> Option<Ended> {
        let slot = self.inspector.slot.index();
        self.live.disarm();
        self.search.iter().for_each(|search| search.stop());
        self.providers.stop(jni);
        self.instrument.stop(jni);
        // What is left over must not be charged to the next trace in this slot.
        calls::take_missed(jni, slot);
        self.inspector.forget_fields(jni);
        self.inspector.tool.stop_listening();
        *PUBLISHED[slot].write().unwrap_or_else(PoisonError::into_inner) = None;
        Some(Ended(self)).filter(|ended| !ended.await_vacancy(live::PATIENCE))
    }

    pub fn find(number: u32) -> Option<Arc<Self>> {
        let trace =
            PUBLISHED[number as usize % TRACE_SLOTS].read().unwrap_or_else(PoisonError::into_inner);
        trace.as_ref().filter(|trace| trace.inspector.number() == number).cloned()
    }

    /// Runs a probe, if the handle's trace is live.
    ///
    /// # Safety
    /// As for [`live::with_thread`].
    #[inline(always)]
    pub unsafe fn probe<T: Default>(
        handle: Handle,
        body: impl FnOnce(&Trace, &Engine, &mut Thread) -> T,
    ) -> T {
        let trace = &FOR_PROBES[handle.trace() as usize % TRACE_SLOTS];
        // SAFETY: the caller's promise. A trace is freed only once no probe of it is running.
        unsafe {
            live::with_thread(handle, |engine, thread| body(&*trace.load(Relaxed), engine, thread))
        }
        .unwrap_or_default()
    }
}

impl Listener for Trace {
    fn report(&self, report: Report) {
        let (jni, _hidden) = (report.jni, self.inspector.threads.enter_agent());
        match (report.event, report.object) {
            (Event::ClassPrepare, Some(class)) => {
                self.inspector.linked(jni, class);
                self.instrument.linked(jni, class);
            }
            // The JVM is exiting in an orderly way. The host reads the rest from the shared memory.
            (Event::VmDeath, _) => {
                if self.inspector.is_armed() {
                    self.inspector.threads.muted(jni, || self.flush(jni));
                    self.finish(jni);
                }
                self.inspector.outbox.flush();
            }
            _ => self.providers.report(report),
        }
    }

    fn pause(&self, event: Event) {
        let _hidden = self.inspector.threads.enter_agent();
        self.providers.pause(event);
    }

    fn transform(&self, jni: Jni, class: ClassBytes) -> Option<Vec<u8>> {
        let _hidden = self.inspector.threads.enter_agent();
        transform(&self.instrument, jni, class)
    }
}

/// Dropping it frees the trace, and waits for as long as a thread is inside it, as in a long
/// collection or under a debugger.
pub struct Ended(Arc<Trace>);

impl Ended {
    fn await_vacancy(&self, patience: Duration) -> bool {
        live::wait_until(patience, || Arc::strong_count(&self.0) == 1 && self.0.live.is_quiet())
    }
}

impl Drop for Ended {
    fn drop(&mut self) {
        self.await_vacancy(Duration::MAX);
    }
}

/// Tells every host of a bug in the agent. The probe that met it is abandoned.
pub fn report_panic(description: &str) {
    for trace in PUBLISHED.iter().filter_map(|trace| trace.try_read().ok()?.clone()) {
        let message = || format!("a bug in the agent, so numbers may be wrong: {description}");
        trace.inspector.warn_once("panic", message);
    }
}

pub fn new_tool() -> Result<Tool, String> {
    let tool = Vm::new_tool().ok_or("this JVM offers no JVMTI")?;
    for needed in [Capability::Retransform, Capability::TagObjects] {
        tool.add(needed).map_err(|error| format!("this JVM does not grant {needed:?}: {error}"))?;
    }
    // Without one of these, what it would have told reads as null.
    for wanted in [
        Capability::SourceFiles,
        Capability::Bytecodes,
        Capability::LineNumbers,
        Capability::CurrentThreadCpuTime,
        Capability::ConstantPool,
        Capability::VirtualThreads,
    ] {
        let _ = tool.add(wanted);
    }
    Ok(tool)
}
