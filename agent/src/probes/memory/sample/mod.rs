//! `alloc-sample`, on the JVM's own sampling of allocations.

mod interval;
mod weights;

use std::cell::OnceCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use jscript_bus::control::Note;
use jscript_plan::{Field, Plan, Probe, Read};

use crate::jvm::perf::allocated::{AllocationCounter, NativeThread};
use crate::jvm::{Capability, Event, Frame, Jni, Ref, Tool};
use crate::lock;
use crate::site::{self, Datum, Program, Subject};
use crate::trace::{Name, Trace};
use interval::Pace;
use weights::{Ledger, unsampled_share};

/// The JVM's own interval, which another agent may count on later.
const USUAL_INTERVAL: i32 = 512 << 10;
/// A warning says so if samples stand for less than this part of what was allocated.
const LEAST_COVERED: f64 = 0.95;
/// Attaching alone allocates a little.
const NEGLIGIBLE_BYTES: f64 = 65536.0;

pub struct Sampler {
    program: Program,
    /// 0 follows the rate of allocation.
    every: i32,
    counter: Option<AllocationCounter>,
    /// Only while the JVM's interval is ours.
    sampling: Mutex<Option<Sampling>>,
    /// Spent on samples since the overhead was last reckoned.
    pub ticks: AtomicU64,
}

struct Sampling {
    interval: i32,
    pace: Option<Pace>,
    ledger: Ledger<NativeThread>,
}

impl Sampler {
    pub fn new(jni: Jni, tool: &Tool, plan: &Plan) -> Result<Option<Self>, String> {
        let interval = |probe| match probe {
            Probe::AllocSample { every } => Some(every),
            _ => None,
        };
        let mut intervals = plan.rules.iter().filter_map(|rule| interval(rule.probe));
        let Some(every) = intervals.next() else { return Ok(None) };
        if intervals.any(|other| other != every) {
            return Err("a JVM samples at one interval: give every `alloc-sample` the same".into());
        }
        let every = i32::try_from(every).or(Err("`alloc-sample` takes less than 2GiB"))?;
        if crate::session::is_jdk_8() {
            return Err("`alloc-sample` needs JDK 11 or later, and this is JDK 8; \
                        `alloc` and the script `allocs` work here"
                .into());
        }
        tool.add(Capability::SampleAllocations).map_err(|error| {
            format!(
                "`alloc-sample` is taken: the JVM lets one agent at a time sample allocations; \
                 end the other trace or profiler first ({error})"
            )
        })?;
        let program = Program::of(plan, |probe| interval(probe).is_some());
        let (counter, sampling) = (AllocationCounter::find(tool, jni), Mutex::default());
        Ok(Some(Sampler { program, every, counter, sampling, ticks: AtomicU64::new(0) }))
    }

    fn counts(&self, trace: &Trace, jni: Jni) -> Vec<(NativeThread, u64)> {
        self.counter.as_ref().map(|it| it.of_all(&trace.tool, jni)).unwrap_or_default()
    }

    /// `None` once sampling has stopped.
    fn weigh(&self, trace: &Trace, jni: Jni, size: u64) -> Option<f64> {
        let mut sampling = lock(&self.sampling);
        let Sampling { interval, pace, ledger } = sampling.as_mut()?;
        let weight = match &self.counter {
            Some(counter) => ledger.weigh(counter.of_current(jni), size, *interval),
            None => size as f64 + unsampled_share(size, *interval),
        };
        if let Some(pace) = pace {
            pace.count_sample(Instant::now());
            if std::mem::replace(interval, pace.interval()) != *interval {
                let _ = trace.tool.set_sampling_interval(*interval);
            }
        }
        Some(weight)
    }
}

pub(super) fn start(trace: &Trace, jni: Jni) -> Result<(), String> {
    let Some(sampler) = &trace.probes.memory.sampler else { return Ok(()) };
    let pace = (sampler.every == 0).then(|| Pace::new(Instant::now()));
    let interval = pace.as_ref().map_or(sampler.every, Pace::interval);
    let ledger = Ledger::new(sampler.counts(trace, jni));
    *lock(&sampler.sampling) = Some(Sampling { interval, pace, ledger });
    let started = trace.tool.set_sampling_interval(interval);
    started.and_then(|()| trace.tool.enable(Event::SampledAllocation)).map_err(|it| it.to_string())
}

/// Gives the JVM its own interval back. Does nothing the second time.
pub fn stop(trace: &Trace, jni: Jni) {
    let Some(sampler) = &trace.probes.memory.sampler else { return };
    let Some(sampling) = lock(&sampler.sampling).take() else { return };
    trace.tool.disable(Event::SampledAllocation);
    let _ = trace.tool.set_sampling_interval(USUAL_INTERVAL);
    let (covered, missed) = sampling.ledger.totals(sampler.counts(trace, jni));
    let all = covered + missed;
    if missed > NEGLIGIBLE_BYTES && covered < LEAST_COVERED * all {
        trace.note(Note::Warning(format!(
            "the samples stand for {:.0}% of the {:.1}MiB allocated: the JVM's first sample of a \
             thread can come megabytes late; trace for longer",
            100.0 * covered / all,
            all / f64::from(1 << 20)
        )));
    }
}

pub fn sampled(trace: &Trace, jni: Jni, class: Ref, size: u64) {
    let Some(sampler) = &trace.probes.memory.sampler else { return };
    let started = trace.clock.ticks();
    trace.threads.with_current(trace, jni, |thread| {
        let Some(weight) = sampler.weigh(trace, jni, size) else { return };
        let sample = Sample { class, size, weight: weight.round() as i64, site: OnceCell::new() };
        site::fire(trace, jni, thread, &sampler.program, &sample);
    });
    sampler.ticks.fetch_add(trace.clock.ticks().saturating_sub(started), Relaxed);
}

/// The current platform thread ends.
pub fn thread_ends(trace: &Trace, jni: Jni) {
    if let Some(Sampler { counter: Some(counter), sampling, .. }) = &trace.probes.memory.sampler
        && let Some(sampling) = &mut *lock(sampling)
    {
        sampling.ledger.close(counter.of_current(jni));
    }
}

struct Sample<'a> {
    class: Ref<'a>,
    size: u64,
    weight: i64,
    site: OnceCell<Option<(Name, Frame)>>,
}

impl<'a> Subject<'a> for Sample<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let Read::Field(field) = read else { return None };
        let nearest = || trace.probes.memory.callers.nearest(trace, jni, |_, _| false);
        let site = || self.site.get_or_init(|| nearest().map(|(it, at)| (it.name.clone(), at)));
        Some(match field {
            Field::Class => Datum::of(trace.tool.class_name(self.class).as_str()),
            Field::Size => Datum::of(self.size as i64),
            Field::Weight => Datum::of(self.weight),
            Field::Site => Datum::of(site().as_ref().map(|(name, _)| &*name.text)),
            Field::Line => Datum::of(
                site()
                    .as_ref()
                    .and_then(|&(_, at)| crate::classes::source_line(trace, jni, at))
                    .map(i64::from),
            ),
            _ => return None,
        })
    }
}
