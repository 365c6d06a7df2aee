//! Decides when a round has shown enough, and what the next one traces.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jscript_instrument::{Instrument, Traced};
use jscript_plan::{Found, SearchProgress, SearchStage as Stage};
use rustc_hash::FxHashMap;

use crate::activities::activities;
use crate::choice::{Shares, Stacks, Tried, least_telling, telling};
use crate::methods::{Number, Origin};
use crate::profile::Sample;
use crate::sampler::Sampler;

/// A round has shown enough once it has lasted this many seconds and has this many samples.
const ENOUGH: [(u64, u64); 4] = [(2, 400), (3, 150), (5, 40), (8, 5)];
/// With no task for this long, the busy threads are sampled, and after twice as long they are traced.
const QUIET: Duration = Duration::from_millis(1_500);
/// Tasks that take less of one thread's time than this may not be the program's work.
const HARDLY_BUSY: f64 = 0.002;
/// So many threads must be busy on average for their methods to be tried as entry points.
const LEAST_BUSY: f64 = 0.05;
const MOST_ADOPTIONS: u32 = 2;
/// What all probes may cost, as a share of the tasks' time. From outside, it is 2 or 3 times as much.
const ALLOWED: f64 = 0.01;
/// What is not worth another round to get there.
const TOLERATED: f64 = 0.015;
/// The same for one method that is too short. Less may be chance, since few probes are timed.
const NOTICEABLE: f64 = 0.005;
/// What a method is worth for the time of its traced callees, beside that for its own.
const PASSING_ON: f64 = 0.05;
/// A round whose probes cost this much ends as soon as that is known.
const ALARMING: f64 = 0.1;
/// How long the last trial may go on for the JIT to catch up, and until when.
const LONGEST_FOR_THE_JIT: Duration = Duration::from_secs(12);
const LONGEST_IN_ALL: Duration = Duration::from_secs(25);
const LEAST_TRIAL: Duration = Duration::from_millis(400);
/// A method that samples find later is worth another round if it has this share of the time.
const WORTH_A_ROUND: f64 = 0.05;
/// After so many rounds, methods only go.
const ROUNDS_THAT_ADD: u32 = 3;
/// The mean time of fewer says little of the next round's.
const MANY_TASKS: u64 = 200;
/// Tasks that take more times their usual time than this are probably other tasks.
const MOST_SLOWED: f64 = 10.0;
const LEAST_ROOT_SHARE: f64 = 0.02;

#[derive(Clone, Default, PartialEq)]
pub struct Set {
    hot: BTreeSet<Number>,
    /// Entry points that the busy threads have shown.
    entries: BTreeSet<Number>,
}

pub struct Rounds {
    pub sampler: Sampler,
    pub stage: Stage,
    set: Set,
    /// What the next round will have, once this one is over.
    next: Option<(Set, Stage)>,
    /// Their probes would be much of their time, so their callers stand for them.
    too_short: BTreeSet<Number>,
    /// There was no room for their probes, and so there is none for others in their place.
    crowded_out: BTreeSet<Number>,
    number: u32,
    last_begun: u32,
    adoptions: u32,
    started: Instant,
    began: Instant,
    /// How long this round gives a task to come before all threads are sampled.
    patience: Duration,
    samples_before: u64,
    /// The nanoseconds that threads have spent in this round's tasks.
    pub task_time: f64,
    /// The least that a task has taken on average in any round, in nanoseconds.
    usual_task: f64,
    /// What each method's probes had cost when this round began.
    spent_before: FxHashMap<Number, u64>,
}

type Woven = FxHashMap<Number, Traced>;

impl Rounds {
    pub fn new(sampler: Sampler) -> Self {
        let (set, next, too_short, crowded_out, spent_before) = Default::default();
        Rounds {
            sampler,
            stage: Stage::Looking,
            set,
            next,
            too_short,
            crowded_out,
            number: 1,
            last_begun: 0,
            adoptions: 0,
            started: Instant::now(),
            began: Instant::now(),
            patience: QUIET,
            samples_before: 0,
            task_time: 0.0,
            usual_task: f64::INFINITY,
            spent_before,
        }
    }

    pub fn is_over(&self) -> bool {
        self.next.is_some()
    }

    /// Whether so little runs in tasks that all threads are worth a look.
    pub fn is_quiet(&self) -> bool {
        let lasted = self.began.elapsed();
        self.stage == Stage::Looking
            && lasted > self.patience
            && self.task_time < HARDLY_BUSY * lasted.as_nanos() as f64
    }

    /// Ends the round if it has shown enough.
    pub fn review(&mut self, instrument: &Instrument, is_compiling: bool) {
        let (lasted, woven) = (self.began.elapsed(), self.woven(instrument));
        let samples = self.sampler.tasks.taken - self.samples_before;
        let has_enough = ENOUGH.iter().any(|it| lasted.as_secs() >= it.0 && samples >= it.1);
        if has_enough && instrument.tasks_in_round() >= MANY_TASKS {
            let mean = self.task_time / instrument.tasks_in_round() as f64;
            self.usual_task = self.usual_task.min(mean);
        }
        self.next = match self.stage {
            Stage::Looking if self.is_quiet() && lasted < self.patience + QUIET => None,
            Stage::Looking => (self.is_quiet().then(|| self.adopt(instrument)).flatten())
                .or_else(|| has_enough.then(|| self.wanted(&woven)))
                .map(|set| (set, Stage::Trying)),
            Stage::Trying if samples == 0 && lasted > 4 * QUIET && !self.set.entries.is_empty() => {
                Some((Set::default(), Stage::Looking))
            }
            Stage::Trying if lasted >= LEAST_TRIAL => self.judge(instrument, &woven, has_enough),
            Stage::Trying | Stage::Settled => None,
        };
        if is_compiling && lasted < LONGEST_FOR_THE_JIT && self.started.elapsed() < LONGEST_IN_ALL {
            self.next.take_if(|(_, stage)| *stage == Stage::Settled);
        }
    }

    /// Makes an entry point of all that the busy threads run. The outermost that are called again stay.
    fn adopt(&mut self, instrument: &Instrument) -> Option<Set> {
        let Sampler { methods, busy, .. } = &self.sampler;
        let time: f64 = busy.samples.iter().map(|it| it.weight).sum();
        let is_worth_it = instrument.plan.search.as_ref()?.finds_entries
            && self.adoptions < MOST_ADOPTIONS
            && time > LEAST_BUSY * QUIET.as_nanos() as f64;
        let mut hot =
            is_worth_it.then(|| telling(methods, &busy.under(|_| false), &self.too_short))?;
        // A framework's own frames would swallow the entry points that it calls later.
        if instrument.traced.has_roots() {
            hot.retain(|&it| methods[it].origin == Origin::Own);
        }
        (!hot.is_empty()).then(|| {
            self.adoptions += 1;
            Set { entries: hot.clone(), hot }
        })
    }

    /// The methods that are too short, and those that are crowded out, if that is worth another round.
    fn too_costly(&self, costs: &FxHashMap<Number, f64>, stacks: &Stacks) -> [Vec<Number>; 2] {
        let (methods, shares) = (&self.sampler.methods, Shares::new(stacks, <[Number]>::to_vec));
        let tried =
            |method, worth| Tried { method, time: shares.of(method), cost: costs[&method], worth };
        let short: Vec<_> =
            costs.keys().copied().filter(|&it| tried(it, 0.0).is_too_short()).collect();
        let is_left = |it: &Number| self.set.hot.contains(it) && !short.contains(it);
        let is_own = |it: Number| methods[it].origin == Origin::Own;
        let ends = Shares::new(stacks, |frames| frames.iter().copied().rfind(is_left));
        // The application's last method, and the one by which it enters a library, are those that its
        // authors know.
        let known = Shares::new(stacks, |frames| {
            let left = Vec::from_iter(frames.iter().copied().filter(is_left));
            let last_own = left.iter().rposition(|&it| is_own(it)).unwrap_or(left.len());
            left.into_iter().skip(last_own).take(2)
        });
        let worth = |it| ends.of(it) + 2.0 * known.of(it) + PASSING_ON * shares.of(it);
        // Which of the adopted entry points stay is not known yet, and each costs more than it will then.
        let rest = costs.keys().filter(|it| is_left(it) && !self.set.entries.contains(it));
        let rest: Vec<_> = rest.map(|&it| tried(it, worth(it))).collect();
        let is_worth_a_round = short.iter().any(|it| costs[it] > NOTICEABLE)
            || costs
                .iter()
                .filter(|it| !self.set.entries.contains(it.0))
                .map(|it| it.1)
                .sum::<f64>()
                > TOLERATED;
        if is_worth_a_round { [short, least_telling(rest, ALLOWED)] } else { Default::default() }
    }

    fn judge(
        &mut self,
        instrument: &Instrument,
        woven: &Woven,
        has_enough: bool,
    ) -> Option<(Set, Stage)> {
        let costs = self.costs(instrument, woven);
        if !has_enough && costs.values().sum::<f64>() < ALARMING {
            return None;
        }
        let stacks = self.stacks(woven);
        let [short, crowded_out] = self.too_costly(&costs, &stacks);
        let (gone, shares) =
            ([&short[..], &crowded_out].concat(), Shares::new(&stacks, <[Number]>::to_vec));
        self.too_short.extend(short);
        self.crowded_out.extend(crowded_out);
        let mut wanted = self.wanted(woven);
        let is_own = |it: &Number| self.sampler.methods[*it].origin == Origin::Own;
        let may_add = |it: &Number| {
            self.number <= ROUNDS_THAT_ADD
                && !self.crowded_out.contains(it)
                && (self.crowded_out.is_empty() || is_own(it))
        };
        let is_news = |it: &Number| !self.set.hot.contains(it) && shares.of(*it) >= WORTH_A_ROUND;
        let adds = wanted.hot.iter().any(|it| is_news(it) && may_add(it));
        if gone.is_empty() && !adds && wanted.entries == self.set.entries {
            return Some((self.set.clone(), Stage::Settled));
        }
        if !has_enough {
            // The samples are too few to tell more.
            wanted = self.set.clone();
            wanted.entries.retain(|it| !gone.contains(it));
        }
        let is_left = |it: &Number| self.set.hot.contains(it) && !gone.contains(it);
        wanted.hot.retain(|it| is_left(it) || may_add(it));
        wanted.hot.extend(&wanted.entries);
        Some((wanted, Stage::Trying))
    }

    /// What the probes of each method that can be given up have cost, as a share of the tasks' time.
    fn costs(&self, instrument: &Instrument, woven: &Woven) -> FxHashMap<Number, f64> {
        // Where many tasks wait, probes must still not take much of the processors.
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let lasted = self.began.elapsed().as_nanos() as f64;
        // Changed code is slow until the JIT has caught up, which hides what its probes will cost then.
        let usual = self.usual_task * instrument.tasks_in_round().max(1) as f64;
        let time = usual.clamp(self.task_time / MOST_SLOWED, self.task_time);
        let time = time.clamp(HARDLY_BUSY * lasted, cores * lasted);
        let cost = |&method: &Number| {
            let traced = woven
                .get(&method)
                .filter(|it| !it.is_root || self.set.entries.contains(&method))?;
            let before = self.spent_before.get(&method).copied().unwrap_or(0);
            Some((
                method,
                instrument.clock.to_nanos(traced.spent().saturating_sub(before)) as f64 / time,
            ))
        };
        self.set.hot.iter().filter_map(cost).collect()
    }

    fn wanted(&self, woven: &Woven) -> Set {
        let stacks = self.stacks(woven);
        let roots = Shares::new(&stacks, |frames| frames.first().copied());
        let mut entries = self.set.entries.clone();
        entries.retain(|&it| self.is_root(woven, it) && roots.reaches(it, LEAST_ROOT_SHARE));
        // A pool's job would begin a task of its own if it came from one that was not let in.
        let begins_tasks = |it: &Number| !woven[it].is_handed_off();
        if entries.iter().any(begins_tasks) {
            entries.retain(begins_tasks);
        }
        Set { hot: telling(&self.sampler.methods, &stacks, &self.too_short), entries }
    }

    fn stacks(&self, woven: &Woven) -> Vec<(&Sample, &[Number])> {
        self.sampler.tasks.under(|method| self.is_root(woven, method))
    }

    /// A thread's main loop may be woven as a root, but no task begins there.
    fn is_root(&self, woven: &Woven, method: Number) -> bool {
        woven.get(&method).is_some_and(|it| it.is_root) && self.sampler.called.contains(&method)
    }

    /// Those of the woven methods that samples have met.
    fn woven(&self, instrument: &Instrument) -> Woven {
        instrument.traced.select(|key| self.sampler.methods.number(key)).into_iter().collect()
    }

    /// Goes on to the next round, if this one is over. Gives its methods if they are others.
    pub fn advance(&mut self) -> Option<Found> {
        let (set, stage) = self.next.take()?;
        (self.stage, self.number) = (stage, self.number + 1);
        if self.set.entries.is_empty() && !set.entries.is_empty() {
            // The few tasks so far are no guide to these.
            (self.sampler.tasks, self.sampler.called) = Default::default();
        }
        if self.set.entries != set.entries {
            self.usual_task = f64::INFINITY;
        }
        let keys = |numbers: &BTreeSet<Number>| {
            numbers.iter().map(|&it| self.sampler.methods[it].key.clone()).collect()
        };
        let found = Found { hot: keys(&set.hot), entries: keys(&set.entries) };
        (std::mem::replace(&mut self.set, set) != self.set).then_some(found)
    }

    /// Tasks are let in again.
    pub fn begin(&mut self, instrument: &Instrument) {
        // It was another JVM's round that ended.
        if std::mem::replace(&mut self.last_begun, self.number) == self.number {
            return;
        }
        let woven = self.woven(instrument).into_iter();
        self.spent_before = woven.map(|(method, traced)| (method, traced.spent())).collect();
        (self.began, self.task_time) = (Instant::now(), 0.0);
        self.samples_before = self.sampler.tasks.taken;
        let may_get_tasks = instrument.settings.is_launch || instrument.traced.has_roots();
        self.patience = if may_get_tasks { QUIET } else { Duration::ZERO };
        if self.number == 1 {
            self.started = self.began;
        }
    }

    pub fn progress(&self, instrument: &Instrument) -> SearchProgress {
        let (woven, Sampler { methods, tasks, busy, .. }) = (self.woven(instrument), &self.sampler);
        let mut stacks = if tasks.taken > 0 { self.stacks(&woven) } else { busy.under(|_| false) };
        // Tasks that hung before the trace.
        let has_root =
            |frames: &[Number]| frames.iter().any(|it| woven.get(it).is_some_and(|it| it.is_root));
        if tasks.taken == 0 && stacks.iter().any(|(_, frames)| has_root(frames)) {
            stacks.retain(|(_, frames)| has_root(frames));
        }
        let name = |method: Number| Some(woven.get(&method)?.name().to_owned());
        let own = woven.keys().filter(|&&it| methods[it].origin == Origin::Own);
        SearchProgress {
            stage: self.stage,
            methods: self.set.hot.len(),
            samples: tasks.taken,
            own: own.filter_map(|&it| name(it)).collect(),
            activities: activities(methods, &stacks, name),
        }
    }
}
