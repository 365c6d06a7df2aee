//! Estimates what tracing costs the target, and keeps that within `--budget`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jscript_bus::control::{Note, TimeBudget};
use jscript_bus::{COUNTERS, CounterReader, Tally};
use rustc_hash::FxHashSet;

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
/// A cut slows the target until the JIT has caught up, which hides how often the other probes will
/// fire. So a cut that follows another within this time goes deeper by [`DEEPER`].
const SETTLING_NANOS: u64 = 10_000_000_000;
const DEEPER: f64 = 4.0;
/// Time within the budget makes up for time over it this many times more slowly, so that bursts
/// with short gaps use up the grace too.
const SLOW_FORGIVING: u64 = 4;

/// What a shut gate adds to a call, for each of the two probes that it spares. The test alone takes
/// under a nanosecond. But the JIT must allow for a gate that sometimes opens, and inlines less.
const GATE_NANOS: f64 = 5.0;
/// Each window's figures count this much less than the next one's, since few tasks may end in one.
const MEMORY: f64 = 0.9;
/// Choosing among tasks cannot keep a budget if one alone uses up more than so many nanoseconds of it.
const LONGEST_TASK: f64 = 2e9;
const LEAST_SHARE: f64 = 1e-4;

/// What recent windows have shown of tasks, with times in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Recent {
    begun: f64,
    traced: f64,
    cost: f64,
    probes: f64,
    /// The target's own.
    work: f64,
}

impl Recent {
    /// What the gates of all tasks would cost, if none were traced.
    fn gates(&self) -> f64 {
        self.probes * GATE_NANOS * self.begun / self.traced
    }
}

pub struct Watch {
    /// [`crate::draw::Draw::counts`] when the window began.
    tasks: (u64, u64),
    recent: Recent,
    /// Whether some tasks are being passed over.
    is_drawing: bool,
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
        let (tasks, recent, is_drawing) = Default::default();
        Watch {
            tasks,
            recent,
            is_drawing,
            wall,
            cpu,
            counts: [0; COUNTERS],
            last_cut: None,
            over_for: 0,
        }
    }

    /// Takes stock if a window has passed. True if it has disarmed methods, whose probes should then go.
    #[must_use]
    pub fn look(&mut self, engine: &Engine) -> bool {
        let window = engine.clock.timestamp() - self.wall;
        if window < WINDOW_NANOS {
            return false;
        }
        let (costs, busy) = self.account(engine);
        let Some(TimeBudget { share, grace }) = engine.settings.budget else { return false };
        let total: u64 = costs.iter().map(|(cost, _)| cost).sum();
        // Once probes are gone the target does more in the same time, and the rest fire more often.
        let allowed = busy.saturating_sub(total).max(busy / 20) as f64 * share;
        if self.is_drawing && self.can_draw(share) {
            return self.draw(engine, costs, share);
        }
        if total as f64 <= allowed {
            self.over_for = self.over_for.saturating_sub(window / SLOW_FORGIVING);
            return false;
        }
        self.over_for += window;
        let recent = self.last_cut.filter(|cut| self.wall - cut.wall < SETTLING_NANOS);
        let cuts = recent.is_some() || Duration::from_nanos(self.over_for) >= grace;
        if cuts && self.can_draw(share) {
            self.is_drawing = true;
            return self.draw(engine, costs, share);
        }
        if cuts {
            let headroom = recent.map_or(HEADROOM, |cut| cut.headroom / DEEPER);
            (self.last_cut, self.over_for) = (Some(Cut { wall: self.wall, headroom }), 0);
            disarm_hottest(engine, costs, total - (allowed * headroom) as u64);
        }
        cuts
    }

    fn can_draw(&self, share: f64) -> bool {
        self.recent.traced > 0.0 && self.recent.cost / self.recent.traced < LONGEST_TASK * share
    }

    /// Traces as many tasks as fit. True if it has disarmed methods, since their gates alone do not.
    fn draw(&mut self, engine: &Engine, costs: Vec<(u64, Arc<Method>)>, share: f64) -> bool {
        let Recent { begun, traced, cost, work, .. } = self.recent;
        let (allowed, gates) = (work * share * HEADROOM, self.recent.gates());
        // Some must be left for tasks, if the tree is to have any.
        let for_tasks = (allowed - gates).max(allowed / DEEPER);
        engine.draw.trace_share((for_tasks * traced / (cost * begun)).clamp(LEAST_SHARE, 1.0));
        let is_settled = self.last_cut.is_none_or(|cut| self.wall - cut.wall > SETTLING_NANOS / 4);
        let cuts = gates > allowed && is_settled && !costs.is_empty();
        if cuts {
            let costs = without_roots(engine, costs);
            // As deep as if all tasks were traced, since each further cut has the JIT start over.
            let headroom = self.last_cut.map_or(1.0, |cut| cut.headroom / DEEPER);
            let kept = allowed * headroom / gates.max(cost * begun / traced);
            let total: u64 = costs.iter().map(|(cost, _)| cost).sum();
            disarm_hottest(engine, costs, (total as f64 * (1.0 - kept)) as u64);
            (self.recent.cost, self.recent.probes) = (cost * kept, self.recent.probes * kept);
            self.last_cut = Some(Cut { wall: self.wall, headroom });
        }
        cuts
    }

    /// Adds a window to the recent ones, and gives what shut gates have cost in it.
    fn note_tasks(&mut self, engine: &Engine, cost: u64, busy: u64) -> u64 {
        let (traced, begun) = engine.draw.counts();
        let before = std::mem::replace(&mut self.tasks, (traced, begun));
        if traced < begun {
            engine.note(Note::Drawn { traced, begun });
        }
        let (traced, begun) = (traced.saturating_sub(before.0) as f64, (begun - before.1) as f64);
        let probes: u64 = engine.sites.methods().map(|method| method.probes.swap(0, Relaxed)).sum();
        let Recent { begun: all, traced: some, cost: spent, probes: fired, work } =
            &mut self.recent;
        for (sum, more) in
            [(all, begun), (some, traced), (spent, cost as f64), (fired, probes as f64)]
        {
            *sum = *sum * MEMORY + more;
        }
        *work = *work * MEMORY + busy.saturating_sub(cost).max(busy / 20) as f64;
        (self.recent.gates() * (begun - traced).max(0.0) / self.recent.begun) as u64
    }

    /// Each method's cost since the last call, and the time that this is a share of: the target's
    /// CPU time, or one core's if it used less, so that an idle target has room for its probes.
    pub fn account(&mut self, engine: &Engine) -> (Vec<(u64, Arc<Method>)>, u64) {
        engine.counting.charge(engine.bus, &engine.clock);
        let counts = CounterReader::totals(engine.bus);
        let now =
            Watch { wall: engine.clock.timestamp(), cpu: process_cpu_time(), counts, ..*self };
        let busy = (now.wall - self.wall).max(now.cpu.saturating_sub(self.cpu));
        let mut feeders = [0; COUNTERS];
        let armed = || engine.sites.methods().filter(|method| !method.is_disarmed());
        armed().flat_map(|method| method.counters()).for_each(|counter| feeders[counter] += 1);
        let counting = |counter: usize| {
            now.counts[counter].saturating_sub(self.counts[counter]) * COUNT_NANOS
                / feeders[counter].max(1)
        };
        let cost = |method: &Method| {
            let ticks = method.ticks.swap(0, Relaxed);
            method.spent.fetch_add(ticks, Relaxed);
            engine.clock.to_nanos(ticks) + method.counters().map(counting).sum::<u64>()
        };
        let costs = armed().map(|method| (cost(method), method)).filter(|&(cost, _)| cost > 0);
        let costs: Vec<_> = costs.map(|(cost, method)| (cost, method.clone())).collect();
        let woven: u64 = costs.iter().map(|(cost, _)| cost).sum();
        let sampling = engine.clock.to_nanos(engine.other_ticks.swap(0, Relaxed));
        *self = now;
        let gates = engine.draw.plan.map_or(0, |_| self.note_tasks(engine, woven, busy));
        engine.bus.count(Tally::ProbeTime, (woven + sampling).saturating_add(gates).min(busy));
        engine.bus.count(Tally::BusyTime, busy);
        (costs, busy)
    }
}

/// Unless there is nothing else. The gates below a root that was cut would go on costing, unseen.
fn without_roots(engine: &Engine, costs: Vec<(u64, Arc<Method>)>) -> Vec<(u64, Arc<Method>)> {
    let root = engine.draw.plan.map_or(0, |plan| plan.root);
    let roots = engine.sites.calls().filter(|site| site.opens & root != 0);
    let roots: FxHashSet<_> = roots.map(|site| Arc::as_ptr(&site.method)).collect();
    let (roots, rest): (_, Vec<_>) =
        costs.into_iter().partition(|(_, method)| roots.contains(&Arc::as_ptr(method)));
    if rest.is_empty() { roots } else { rest }
}

fn disarm_hottest(engine: &Engine, mut costs: Vec<(u64, Arc<Method>)>, mut excess: u64) {
    engine.is_cut.store(true, Relaxed);
    costs.sort_by_key(|&(cost, _)| cost);
    while excess > 0
        && let Some((cost, method)) = costs.pop()
    {
        excess = excess.saturating_sub(cost);
        method.disarm();
        engine.note(Note::Disarmed { name: method.full_name() });
    }
}
