//! `alloc-sample`, on the JVM's own sampling of allocations.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_plan::{Field, Plan, Probe, Read};

use crate::jvm::{Event, Frame, Jni, Ref, Tool};
use crate::site::{self, Datum, Program, Subject};
use crate::trace::{Name, Trace};

/// The JVM's own interval, which another agent may count on later.
const USUAL_INTERVAL: i32 = 512 << 10;

pub struct Sampler {
    program: Program,
    every: i32,
    /// Spent on samples since the overhead was last reckoned.
    pub ticks: AtomicU64,
}

impl Sampler {
    pub fn new(tool: &Tool, plan: &Plan) -> Result<Option<Self>, String> {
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
        tool.sample_allocations(every).map_err(|error| {
            format!(
                "`alloc-sample` is taken: the JVM lets one agent at a time sample allocations; \
                 end the other trace or profiler first ({error})"
            )
        })?;
        let program = Program::of(plan, |probe| interval(probe).is_some());
        Ok(Some(Sampler { program, every, ticks: AtomicU64::new(0) }))
    }
}

pub(super) fn start(trace: &Trace) -> Result<(), String> {
    match trace.probes.memory.sampler {
        Some(_) => trace.tool.enable(Event::SampledAllocation).map_err(|error| error.to_string()),
        None => Ok(()),
    }
}

pub(super) fn stop(trace: &Trace) {
    if trace.probes.memory.sampler.is_some() {
        trace.tool.disable(Event::SampledAllocation);
        let _ = trace.tool.sample_allocations(USUAL_INTERVAL);
    }
}

pub fn sampled(trace: &Trace, jni: Jni, class: Ref, size: u64) {
    let Some(sampler) = &trace.probes.memory.sampler else { return };
    let started = trace.clock.ticks();
    let sample = Sample { class, size, every: sampler.every, site: OnceCell::new() };
    let fire = |thread: &mut _| site::fire(trace, jni, thread, &sampler.program, &sample);
    trace.threads.with_current(trace, jni, fire);
    sampler.ticks.fetch_add(trace.clock.ticks().saturating_sub(started), Relaxed);
}

struct Sample<'a> {
    class: Ref<'a>,
    size: u64,
    every: i32,
    site: OnceCell<Option<(Name, Frame)>>,
}

/// The bytes that a sample stands for: its size, over the chance that such an object is sampled.
fn weight(size: u64, every: i32) -> i64 {
    let chance = -(-(size as f64) / f64::from(every)).exp_m1();
    (size as f64 / chance).round() as i64
}

impl<'a> Subject<'a> for Sample<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let Read::Field(field) = read else { return None };
        let nearest = || trace.probes.memory.callers.nearest(trace, jni, |_, _| false);
        let site = || self.site.get_or_init(|| nearest().map(|(it, at)| (it.name.clone(), at)));
        Some(match field {
            Field::Class => Datum::of(trace.tool.class_name(self.class).as_str()),
            Field::Size => Datum::of(self.size as i64),
            Field::Weight => Datum::of(weight(self.size, self.every)),
            Field::Site => Datum::of(site().as_ref().map(|(name, _)| &*name.text)),
            Field::Line => {
                Datum::of(site().as_ref().and_then(|&(_, at)| trace.tool.line(at)).map(i64::from))
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_small_sample_stands_for_the_interval_and_a_huge_one_for_itself() {
        assert_eq!(super::weight(16, 1 << 19), (1 << 19) + 8);
        assert_eq!(super::weight(1 << 30, 1 << 19), 1 << 30);
    }
}
