//! One trace: a plan, and all the state that running it takes.

mod clock;
mod names;
pub mod overhead;
pub mod seats;
mod tags;

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use jscript_bus::control::{Message, Note, Settings};
use jscript_bus::{Blocks, Budget, Bus, PathTree, Ring, Tables};
use jscript_plan::{MAX_CONTEXTS, Pattern, Plan, Probe, Stmt};

pub use clock::{Clock, cycles, finish_earlier_work, monotonic_time, process_cpu_time};
pub use names::{Name, Names};
pub use tags::{Flag, Tags};

use crate::classes::{Classes, HotSwaps};
use crate::jvm::{Jni, Tool};
use crate::probes::Probes;
use crate::probes::kernel::KernelProbes;
use crate::session::Outbox;
use crate::site::{Faults, Keeper, Sites, StackNeeds, Threads};
use crate::values::Values;
use seats::Seat;

/// What tables, threads and sites get however low the bound on memory is set.
const LEAST_BUDGET: usize = 1 << 20;
/// The thread directory, the tables' reserve and other parts of a fixed size.
const FIXED_BYTES: usize = 5 << 20;

pub struct Trace {
    pub plan: Plan,
    pub settings: Settings,
    /// The plan's patterns, with `:app` resolved.
    pub patterns: Vec<Pattern>,
    pub needs: StackNeeds,
    pub clock: Clock,
    pub bus: Bus<'static>,
    pub budget: Arc<Budget>,
    /// Set aside, before the budget, for the objects that `free` and `survivor` follow.
    pub bytes_for_objects: usize,
    pub names: Names,
    /// Only if the plan reads paths.
    pub paths: Option<PathTree<'static>>,
    pub tables: Tables<'static>,
    pub blocks: Blocks<'static>,
    /// For each context pattern, the tasks begun so far.
    pub tasks: [AtomicU64; MAX_CONTEXTS],
    /// Only if the plan keeps events.
    pub keeper: Option<Keeper>,
    pub sites: Sites,
    /// Whether `--budget` has disarmed a method.
    pub is_cut: AtomicBool,
    pub threads: Threads,
    pub faults: Faults,
    pub classes: Classes,
    pub values: Values,
    pub probes: Probes,
    pub kernel: Option<KernelProbes>,
    pub tags: Tags,
    pub outbox: Arc<Outbox>,
    pub tool: Tool,
    pub hot_swaps: Option<Arc<HotSwaps>>,
    /// Last, so that the memory is blanked after all that points into it is gone.
    pub seat: Seat,
}

impl Trace {
    pub fn new(
        jni: Jni,
        (hot_swaps, tool): (Option<Arc<HotSwaps>>, Tool),
        mut plan: Plan,
        settings: Settings,
        memory: OwnedFd,
        outbox: Arc<Outbox>,
    ) -> Result<Arc<Trace>, String> {
        crate::probes::locks::concurrent::add_pattern(&mut plan);
        let patterns = crate::classes::resolve_patterns(jni, &tool, &plan.patterns, &outbox)?;
        let (seat, bus) = Seat::take(memory)?;
        let needs = StackNeeds::of(&plan);
        let sends = |stmt: &Stmt| matches!(stmt, Stmt::Send(_));
        let in_target = plan.rules.iter().filter(|rule| !crate::probes::fires_in_host(rule.probe));
        let streams = in_target.flat_map(|rule| &rule.action).any(sends)
            || plan.rules.iter().any(|rule| rule.keeps());
        let has_paths = needs.cached_path.is_some() || crate::probes::memory::has_chains(&plan);
        let follows = |probe| matches!(probe, Probe::Free { .. } | Probe::Survivor { .. });
        let follows_objects = plan.rules.iter().any(|rule| follows(rule.probe));
        let fixed = FIXED_BYTES
            + usize::from(streams) * Ring::BYTES
            + usize::from(has_paths) * PathTree::BYTES;
        let (left, quarter) = (settings.memory.saturating_sub(fixed), settings.memory / 4);
        // Objects give way first, since a trace without room for its methods sees nothing.
        let bytes_for_objects =
            usize::from(follows_objects) * left.saturating_sub(quarter).clamp(quarter, 2 * quarter);
        let budget =
            Arc::new(Budget::new(left.saturating_sub(bytes_for_objects).max(LEAST_BUDGET)));
        // The kernel's events find their place among a thread's others by its ring alone.
        let has_blocks = plan.kernel_rules().next().is_none();

        let trace = Arc::new(Trace {
            blocks: Blocks::new(bus, has_blocks.then(|| budget.clone())),
            keeper: Keeper::new(&plan, bus, budget.clone()),
            clock: Clock::new(&settings),
            names: Names::new(bus, budget.clone()),
            paths: has_paths.then(|| PathTree::new(bus)),
            tables: Tables::new(bus, budget.clone()),
            tasks: Default::default(),
            sites: Sites::new(budget.left()),
            is_cut: AtomicBool::new(false),
            threads: Threads::default(),
            faults: Faults::default(),
            classes: Classes::new(&plan, &patterns),
            values: Values::new(&plan),
            probes: Probes::new(jni, &tool, &plan)?,
            kernel: KernelProbes::new(&plan, bus),
            tags: Tags::default(),
            plan,
            settings,
            patterns,
            needs,
            bus,
            budget,
            bytes_for_objects,
            outbox,
            tool,
            hot_swaps,
            seat,
        });
        seats::publish(&trace);
        Ok(trace)
    }

    pub fn note(&self, note: Note) {
        self.outbox.send(&Message::Note(note));
    }
}

/// Tells every host of a bug in the agent. The probe that met it is abandoned.
pub fn report_panic(description: &str) {
    for trace in seats::all() {
        let message = || format!("a bug in the agent, so numbers may be wrong: {description}");
        trace.faults.warn_once(&trace, "panic", message);
    }
}
