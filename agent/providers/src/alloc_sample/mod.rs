//! `alloc-sample`, on the JVM's own sampling of allocations.

mod interval;
mod weights;

use std::cell::OnceCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use jscript_bus::control::Note;
use jscript_plan::{Field, Probe, Read};

use crate::provider::{Made, Provider, made};
use interval::Pace;
use jscript_bus::lock;
use jscript_engine::Name;
use jscript_engine::{Datum, Program};
use jscript_inspect::Inspector;
use jscript_inspect::Subject;
use jscript_jvm::perf::allocated::{AllocationCounter, NativeThread};
use jscript_jvm::{Capability, Event, Frame, Jni, Ref, Report};
use weights::{Ledger, unsampled_share};

/// The JVM's own interval, which another agent may count on later.
const USUAL_INTERVAL: i32 = 512 << 10;
/// A warning says so if samples stand for less than this part of what was allocated.
const LEAST_COVERED: f64 = 0.95;
/// Attaching alone allocates a little.
const NEGLIGIBLE_BYTES: f64 = 65536.0;

struct Sampler {
    program: Program,
    /// 0 follows the rate of allocation.
    every: i32,
    counter: Option<AllocationCounter>,
    /// Only while the JVM's interval is ours.
    sampling: Mutex<Option<Sampling>>,
}

struct Sampling {
    interval: i32,
    pace: Option<Pace>,
    ledger: Ledger<NativeThread>,
}

pub fn new(inspector: &Inspector, jni: Jni) -> Made {
    let (tool, plan) = (&inspector.tool, &inspector.plan);
    let interval = |probe| match probe {
        Probe::AllocSample { every } => Some(every),
        _ => None,
    };
    let mut intervals = plan.needs.each().filter_map(interval);
    let Some(every) = intervals.next() else { return Ok(None) };
    if intervals.next().is_some() {
        return Err("a JVM samples at one interval: give every `alloc-sample` the same".into());
    }
    let every = i32::try_from(every).or(Err("`alloc-sample` takes less than 2GiB"))?;
    if jscript_jvm::is_jdk_8() {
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
    made(Sampler { program, every, counter, sampling })
}

impl Sampler {
    fn counts(&self, inspector: &Inspector, jni: Jni) -> Vec<(NativeThread, u64)> {
        self.counter.as_ref().map(|it| it.of_all(&inspector.tool, jni)).unwrap_or_default()
    }

    /// `None` once sampling has stopped.
    fn weigh(&self, inspector: &Inspector, jni: Jni, size: u64) -> Option<f64> {
        let mut sampling = lock(&self.sampling);
        let Sampling { interval, pace, ledger } = sampling.as_mut()?;
        let weight = match &self.counter {
            Some(counter) => ledger.weigh(counter.of_current(jni), size, *interval),
            None => size as f64 + unsampled_share(size, *interval),
        };
        if let Some(pace) = pace {
            pace.count_sample(Instant::now());
            if std::mem::replace(interval, pace.interval()) != *interval {
                let _ = inspector.tool.set_sampling_interval(*interval);
            }
        }
        Some(weight)
    }
}

impl Provider for Sampler {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, jni: Jni) -> Result<(), String> {
        let pace = (self.every == 0).then(|| Pace::new(Instant::now()));
        let interval = pace.as_ref().map_or(self.every, Pace::interval);
        let ledger = Ledger::new(self.counts(inspector, jni));
        *lock(&self.sampling) = Some(Sampling { interval, pace, ledger });
        let started = inspector.tool.set_sampling_interval(interval);
        started
            .and_then(|()| inspector.tool.enable(Event::SampledAllocation))
            .map_err(|it| it.to_string())
    }

    /// Gives the JVM its own interval back.
    fn stop(&self, inspector: &Inspector, jni: Jni) {
        let Some(sampling) = lock(&self.sampling).take() else { return };
        inspector.tool.disable(Event::SampledAllocation);
        let _ = inspector.tool.set_sampling_interval(USUAL_INTERVAL);
        let (covered, missed) = sampling.ledger.totals(self.counts(inspector, jni));
        let all = covered + missed;
        if missed > NEGLIGIBLE_BYTES && covered < LEAST_COVERED * all {
            inspector.note(Note::Warning(format!(
            "the samples stand for {:.0}% of the {:.1}MiB allocated: the JVM's first sample of a \
             thread can come megabytes late; trace for longer",
            100.0 * covered / all,
            all / f64::from(1 << 20)
        )));
        }
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, object, size }: Report) {
        if let (Event::SampledAllocation, Some(class)) = (event, object) {
            let started = inspector.clock.ticks();
            inspector.with_current(jni, |thread| {
                let Some(weight) = self.weigh(inspector, jni, size) else { return };
                let sample =
                    Sample { class, size, weight: weight.round() as i64, site: OnceCell::new() };
                inspector.fire(jni, thread, &self.program, &sample);
            });
            inspector
                .other_ticks
                .fetch_add(inspector.clock.ticks().saturating_sub(started), Relaxed);
        } else if let (Event::ThreadEnd, Some(counter)) = (event, &self.counter)
            && let Some(sampling) = &mut *lock(&self.sampling)
        {
            sampling.ledger.close(counter.of_current(jni));
        }
    }
}

struct Sample<'a> {
    class: Ref<'a>,
    size: u64,
    weight: i64,
    site: OnceCell<Option<(Name, Frame)>>,
}

impl<'a> Subject<'a> for Sample<'a> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let Read::Field(field) = read else { return None };
        let nearest = || inspector.stacks.nearest_outside_jdk(jni, |_, _| false);
        let site = || self.site.get_or_init(|| nearest().map(|(it, at)| (it.name.clone(), at)));
        Some(match field {
            Field::Class => Datum::of(inspector.tool.class_name(self.class).as_str()),
            Field::Size => Datum::of(self.size as i64),
            Field::Weight => Datum::of(self.weight),
            Field::Site => Datum::of(site().as_ref().map(|(name, _)| &*name.text)),
            Field::Line => Datum::of(
                site()
                    .as_ref()
                    .and_then(|&(_, at)| inspector.stacks.source_line(jni, at))
                    .map(i64::from),
            ),
            _ => return None,
        })
    }
}
