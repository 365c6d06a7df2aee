//! What running a plan takes of the agent. The planner works it out once, so that the agent need
//! not search the rules, and `jscript check --needs` can show it.

mod describe;
mod stack;

use serde::{Deserialize, Serialize};

pub use stack::{CALLS_GATE, PASSED_GATE, Sampled, StackNeeds, required_context};

use crate::{Field, PatternId, Plan, Probe, Read, Root, Rule, Step, Stmt};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs {
    /// Each probe once, with all that its rules read, by name or through `keep()`.
    pub probes: Vec<(Probe, Vec<Read>)>,
    /// The patterns whose methods are woven.
    pub woven: Vec<PatternId>,
    pub stack: StackNeeds,
    /// The static fields that any clause reads.
    pub statics: Vec<Root>,
    /// The names of the fields that rules on calls read, in the values that woven code passes.
    pub fields: Vec<String>,
    /// Events go from the JVM to the host.
    pub ring: bool,
    /// Paths or chains of references are stored.
    pub paths: bool,
    /// Events are kept for a timeline.
    pub timeline: bool,
    /// Some of those are about objects, so calls tell their receivers.
    pub receivers: bool,
    /// Events go to a recording.
    pub records: bool,
    /// Objects are followed from their allocation.
    pub follows_objects: bool,
    pub walks_heap: bool,
    /// Some probes fire in the kernel.
    pub kernel: bool,
    /// It must be known which Java thread, virtual or not, each OS thread is running.
    pub os_threads: bool,
    /// Lines of the source are told.
    pub lines: bool,
}

impl Needs {
    pub fn of(plan: &Plan) -> Self {
        let mut needs = Needs { stack: StackNeeds::of(plan), ..Needs::default() };
        let rules = plan.rules.iter().filter(|it| !(it.probe.is_sample() && it.is_never_run()));
        rules.for_each(|rule| needs.add(rule));
        let is_cpu = |probe| matches!(probe, Probe::CpuSample { .. });
        needs.os_threads = needs.kernel
            || needs.reads(Probe::is_sample).any(|read| matches!(read, Read::Context(_)))
            || [Field::Tid, Field::ThreadName].iter().any(|&it| needs.reads_field(is_cpu, it))
            || needs.has(is_cpu) && !plan.thread_variables.is_empty();
        plan.contexts.iter().for_each(|&pattern| include(&mut needs.woven, pattern));
        needs.woven.sort_unstable();
        needs.paths |= needs.stack.cached_path.is_some();
        needs
    }

    fn add(&mut self, rule: &Rule) {
        use Probe::*;
        let (probe, reads) = (rule.probe, rule.all_reads());
        let sends = rule.action.iter().any(|stmt| matches!(stmt, Stmt::Send(_)));
        self.records |= matches!(rule.action[..], [Stmt::Record(_) | Stmt::Stamp]);
        self.ring |= sends && probe.fires_in_agent() || rule.keeps() || self.records;
        self.timeline |= rule.keeps();
        self.receivers |= rule.keeps() && probe.is_about_objects();
        self.follows_objects |= probe.looks_back();
        self.walks_heap |= matches!(probe, Survivor { .. } | Object { .. }) && !rule.is_never_run();
        self.kernel |= matches!(probe, Syscall { .. } | OffCpu { .. });
        self.lines |= matches!(probe, Line { .. });
        probe.woven_methods().into_iter().for_each(|pattern| include(&mut self.woven, pattern));
        for read in &reads {
            match read {
                Read::Retainers | Read::Holds => self.paths = true,
                Read::Field(Field::Line | Field::CalledFrom) | Read::Frame(_) => self.lines = true,
                Read::Target { root: root @ Root::Static { .. }, .. } => {
                    include(&mut self.statics, root.clone());
                }
                Read::Target { steps, .. } if probe.is_on_calls() => {
                    let names = steps.iter().map_while(Step::field);
                    names.for_each(|name| include(&mut self.fields, name.into()));
                }
                _ => {}
            }
        }
        let at = self.probes.iter().position(|(known, _)| *known == probe).unwrap_or_else(|| {
            self.probes.push((probe, Vec::new()));
            self.probes.len() - 1
        });
        reads.into_iter().for_each(|read| include(&mut self.probes[at].1, read));
    }

    /// Each probe once.
    pub fn each(&self) -> impl Iterator<Item = Probe> {
        self.probes.iter().map(|&(probe, _)| probe)
    }

    pub fn has(&self, wanted: impl Fn(Probe) -> bool) -> bool {
        self.each().any(wanted)
    }

    /// What the rules of these probes read.
    pub fn reads(&self, wanted: impl Fn(Probe) -> bool) -> impl Iterator<Item = &Read> {
        self.probes.iter().filter(move |(probe, _)| wanted(*probe)).flat_map(|(_, reads)| reads)
    }

    pub fn reads_field(&self, wanted: impl Fn(Probe) -> bool, field: Field) -> bool {
        self.reads(wanted).any(|read| *read == Read::Field(field))
    }
}

fn include<T: PartialEq>(known: &mut Vec<T>, item: T) {
    if !known.contains(&item) {
        known.push(item);
    }
}

impl Probe {
    /// Whether the agent reports it, rather than the host's timers or the kernel.
    pub fn fires_in_agent(self) -> bool {
        use Probe::*;
        !matches!(self, Begin | End | Tick { .. } | Syscall { .. } | OffCpu { .. })
    }

    /// Whether it looks at threads from outside, at times of its own.
    pub fn is_sample(self) -> bool {
        matches!(self, Probe::Sample { .. } | Probe::CpuSample { .. })
    }

    /// Whether it is about the beginning or the end of a call.
    pub fn is_on_calls(self) -> bool {
        matches!(
            self,
            Probe::MethodEntry { .. } | Probe::MethodReturn { .. } | Probe::TaskEnd { .. }
        )
    }

    /// Whether its context is that of an object's allocation.
    pub fn looks_back(self) -> bool {
        matches!(self, Probe::Free { .. } | Probe::Survivor { .. })
    }

    /// The methods that it is woven into.
    pub fn woven_methods(self) -> Option<PatternId> {
        use Probe::*;
        match self {
            MethodEntry { methods }
            | MethodReturn { methods }
            | TaskEnd { methods }
            | Throw { methods }
            | Catch { methods }
            | Line { methods } => Some(methods),
            _ => None,
        }
    }

    /// Its `types` and `makers`, if it goes back to allocations.
    pub fn types_and_makers(self) -> Option<(PatternId, PatternId)> {
        use Probe::*;
        match self {
            Alloc { types, makers } | Free { types, makers } | Survivor { types, makers } => {
                Some((types, makers))
            }
            _ => None,
        }
    }
}
