//! Estimates what tracing costs the target, and keeps that within `--budget`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jscript_bus::control::{Note, TimeBudget};
use jscript_bus::{COUNTERS, CounterReader, Tally};
use rustc_hash::FxHashSet;

use crate::census::Census;
use crate::clock::process_cpu_time;
use crate::engine::Engine;
use crate::sites::Method;

/// Long enough for the sampled costs of a method that matters to be steady.
const WINDOW_NANOS: u64 = 200_000_000;
/// What an inlined count adds to a call.
const COUNT_NANOS: u64 = 1;
/// Woven code also costs what no probe can time: spilled registers, and calls no longer inlined.
/// So probes are cut to this part of the budget.
const HEADROOM: f64 = 0.6;
/// The same for shut gates. They are met several times as often once the JIT has done its work.
const HEADROOM_OF_GATES: f64 = 0.1;
/// A cut slows the target until the JIT has caught up, which hides how often the other probes will
/// fire. So a cut that follows another within this time goes deeper by [`DEEPER`].
const SETTLING_NANOS: u64 = 10_000_000_000;
const DEEPER: f64 = 4.0;
/// Time within the budget makes up for time over it this many times more slowly, so that bursts
/// with short gaps use up the grace too.
const SLOW_FORGIVING: u64 = 4;
/// With fewer, the JIT inlines much as before, and shut gates cost next to nothing.
const MANY_METHODS: u64 = 200;

/// Each window's figures count this much less than the next one's, since few tasks may end in one.
const MEMORY: f64 = 0.9;
/// Choosing among tasks cannot keep a budget if one alone uses up more than so many nanoseconds of it.
const LONGEST_TASK: f64 = 2e9;
const LEAST_SHARE: f64 = 1e-4;
/// The most that the probes of a task's root take if it is passed over.
const PASSING_NANOS: f64 = 2_000.0;
/// Choosing among tasks gets so many windows to keep the budget, at first and after each cut.
const TRIAL: u32 = 10;

/// What one window has shown, or the recent ones. Times are in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Figures {
    begun: f64,
    traced: f64,
    probes: f64,
    gates: f64,
    /// The target's own.
    work: f64,
}

impl Figures {
    fn add(&mut self, latest: Figures) {
        self.begun = self.begun * MEMORY + latest.begun;
        self.traced = self.traced * MEMORY + latest.traced;
        self.probes = self.probes * MEMORY + latest.probes;
        self.gates = self.gates * MEMORY + latest.gates;
        self.work = self.work * MEMORY + latest.work;
    }

    /// What would be left, at most, if no task were traced.
    fn unavoidable(&self) -> f64 {
        self.gates + self.probes.min((self.begun - self.traced) * PASSING_NANOS)
    }
}

/// Some tasks are being passed over.
#[derive(Clone, Copy, Default)]
struct Drawing {
    /// Since it began, or since the last cut.
    windows: u32,
    figures: Figures,
}

pub struct Watch {
    /// [`crate::draw::Draw::counts`] when the window began.
    tasks: (u64, u64),
    recent: Figures,
    drawing: Option<Drawing>,
    census: Census,
    wall: u64,
    cpu: u64,
    counts: [u64; COUNTERS],
    last_cut: Option<Cut>,
    /// How long the trace has been over its budget, in nanoseconds.
    over_for: u64,
}

#[derive(Clone, Copy)]
struct Cut {
    wall: u64,
    /// The part of the budget that it left to probes.
    headroom: f64,
}

impl Watch {
    pub fn start(engine: &Engine) -> Self {
        let (wall, cpu) = (engine.clock.timestamp(), process_cpu_time());
        let (tasks, recent, drawing, census, counts, last_cut, over_for) = Default::default();
        Watch { tasks, recent, drawing, census, wall, cpu, counts, last_cut, over_for }
    }

    /// Takes stock if a window has passed. True if it has disarmed methods, whose probes should then go.
    #[must_use]
    pub fn look(&mut self, engine: &Engine) -> bool {
        if self.do_gates_matter(engine) {
            self.census.take_if_due(engine);
        }
        let window = engine.clock.timestamp() - self.wall;
        if window < WINDOW_NANOS {
            return false;
        }
        let latest = self.account(engine);
        let Some(TimeBudget { share, grace }) = engine.settings.budget else { return false };
        if self.drawing.is_some() && self.can_draw(share) {
            return self.draw(engine, share);
        }
        if latest.probes + latest.gates <= latest.work * share {
            self.over_for = self.over_for.saturating_sub(window / SLOW_FORGIVING);
            return false;
        }
        self.over_for += window;
        if self.recent_cut().is_none() && Duration::from_nanos(self.over_for) < grace {
            return false;
        }
        if self.can_draw(share) {
            self.begin_drawing(engine);
            return self.draw(engine, share);
        }
        self.cut(engine, latest, share)
    }

    fn do_gates_matter(&self, engine: &Engine) -> bool {
        let has_many = engine.bus.tally(Tally::Methods).load(Relaxed) >= MANY_METHODS;
        let has_gates = engine.plan.needs.stack.roots != 0;
        engine.settings.budget.is_some() && (has_many && has_gates || self.drawing.is_some())
    }

    fn recent_cut(&self) -> Option<Cut> {
        self.last_cut.filter(|cut| self.wall - cut.wall < SETTLING_NANOS)
    }

    fn can_draw(&self, share: f64) -> bool {
        self.recent.traced > 0.0 && self.recent.probes / self.recent.traced < LONGEST_TASK * share
    }

    /// What methods cost while all tasks were traced is no guide from here on.
    fn begin_drawing(&mut self, engine: &Engine) {
        self.drawing = Some(Drawing::default());
        engine.sites.methods().for_each(|method| method.recent.store(0, Relaxed));
    }

    /// Traces as many tasks as fit. True if it has disarmed methods, since even none would not.
    fn draw(&mut self, engine: &Engine, share: f64) -> bool {
        let Figures { begun, traced, probes, gates, work } = self.recent;
        let allowed = work * share * HEADROOM;
        // Some must be left for tasks, if the tree is to have any.
        let for_tasks = (allowed - gates).max(allowed / DEEPER);
        engine.draw.trace_share((for_tasks * traced / (probes * begun)).clamp(LEAST_SHARE, 1.0));
        let tried = self.drawing.filter(|it| it.windows >= TRIAL).map(|it| it.figures);
        let too_costly = tried.filter(|it| it.unavoidable() > it.work * share);
        too_costly.is_some_and(|figures| self.cut(engine, figures, share))
    }

    /// False if no method has cost anything.
    fn cut(&mut self, engine: &Engine, figures: Figures, share: f64) -> bool {
        let first = if figures.gates > figures.probes { HEADROOM_OF_GATES } else { HEADROOM };
        let headroom = self.recent_cut().map_or(first, |cut| cut.headroom / DEEPER);
        (self.last_cut, self.over_for) = (Some(Cut { wall: self.wall, headroom }), 0);
        let fitting = figures.work * share / (figures.probes + figures.gates);
        let has_cut = disarm_hottest(engine, fitting, fitting * headroom);
        if self.drawing.is_some() {
            self.begin_drawing(engine);
        }
        has_cut
    }

    /// The tasks that were traced since the last call, and those that began.
    fn count_tasks(&mut self, engine: &Engine) -> (f64, f64) {
        let (traced, begun) = engine.draw.counts();
        let before = std::mem::replace(&mut self.tasks, (traced, begun));
        if traced < begun {
            engine.note(Note::Drawn { traced, begun });
        }
        (traced.saturating_sub(before.0) as f64, (begun - before.1) as f64)
    }

    /// Charges each method for its probes and gates since the last call, and gives the sum.
    fn charge_methods(&mut self, engine: &Engine) -> f64 {
        engine.counting.charge(engine.bus, &engine.clock);
        let before = std::mem::replace(&mut self.counts, CounterReader::totals(engine.bus));
        let mut feeders = [0; COUNTERS];
        armed(engine).flat_map(|method| method.counters()).for_each(|it| feeders[it] += 1);
        let counting = |counter: usize| {
            self.counts[counter].saturating_sub(before[counter]) * COUNT_NANOS
                / feeders[counter].max(1)
        };
        let charge = |method: &Arc<Method>| {
            let ticks = method.ticks.swap(0, Relaxed);
            method.spent.fetch_add(ticks, Relaxed);
            let cost = engine.clock.to_nanos(ticks) + method.counters().map(counting).sum::<u64>();
            method.recent.store((recent_cost(method) * MEMORY + cost as f64) as u64, Relaxed);
            cost as f64
        };
        armed(engine).map(charge).sum()
    }

    /// Ends a window. Its costs are a share of the target's CPU time, or of one core's if it used
    /// less, so that an idle target has room for its probes.
    fn account(&mut self, engine: &Engine) -> Figures {
        let (wall, cpu) = (engine.clock.timestamp(), process_cpu_time());
        let window = wall - std::mem::replace(&mut self.wall, wall);
        let busy = window.max(cpu.saturating_sub(std::mem::replace(&mut self.cpu, cpu)));
        let gates = self.census.charge(engine, window);
        let (woven, (traced, begun)) = (self.charge_methods(engine), self.count_tasks(engine));
        let sampling = engine.clock.to_nanos(engine.other_ticks.swap(0, Relaxed));
        engine.bus.count(Tally::ProbeTime, (woven as u64).saturating_add(sampling).min(busy));
        engine.bus.count(Tally::BusyTime, busy);
        // Once probes are gone the target does more in the same time, and the rest fire more often.
        let work = (busy as f64 - woven).max(busy as f64 / 20.0);
        let latest = Figures { begun, traced, probes: (woven - gates).max(1.0), gates, work };
        self.recent.add(latest);
        if let Some(drawing) = &mut self.drawing {
            drawing.windows += 1;
            drawing.figures.add(latest);
        }
        latest
    }

    /// Brings the summary's figures up to date.
    pub fn update(&mut self, engine: &Engine) {
        self.account(engine);
    }
}

fn armed(engine: &Engine) -> impl Iterator<Item = &Arc<Method>> {
    engine.sites.methods().filter(|method| !method.is_disarmed())
}

fn recent_cost(method: &Method) -> f64 {
    method.recent.load(Relaxed) as f64
}

/// Leaves the part `kept` of the recent costs. Nothing is traced without a root, so roots stay if
/// they are within the part that is `fitting`. False if none was disarmed.
fn disarm_hottest(engine: &Engine, fitting: f64, kept: f64) -> bool {
    let root = engine.draw.plan.map_or(0, |plan| plan.root);
    let roots = engine.sites.calls().filter(|site| site.opens & root != 0);
    let roots: FxHashSet<_> = roots.map(|site| Arc::as_ptr(&site.method)).collect();
    let is_root = |method: &Arc<Method>| roots.contains(&Arc::as_ptr(method));
    let sum = |methods: &[&Arc<Method>]| methods.iter().map(|it| recent_cost(it)).sum::<f64>();
    let costly = armed(engine).filter(|method| recent_cost(method) > 0.0);
    let (roots, mut cuttable): (Vec<_>, Vec<_>) = costly.partition(|method| is_root(method));
    let total = sum(&roots) + sum(&cuttable);
    if sum(&roots) > total * fitting {
        cuttable.extend(roots);
    }
    cuttable.sort_by_key(|method| method.recent.load(Relaxed));
    let (mut left, mut has_cut) = (sum(&cuttable), false);
    while left > total * kept
        && let Some(method) = cuttable.pop()
    {
        (left, has_cut) = (left - recent_cost(method), true);
        method.disarm();
        engine.note(Note::Disarmed { name: method.full_name() });
    }
    engine.is_cut.fetch_or(has_cut, Relaxed);
    has_cut
}
