//! The `self` variables that live in the host.

use std::collections::hash_map::Entry;

use jscript_lang::HostRule;
use jscript_lang::engine::{Fault, Machine, is_same_simple_value};
use rhai::Dynamic;
use rustc_hash::FxHashMap;

/// A process's id and a Java thread's.
pub type Thread = (u32, i64);

const MAX_THREADS: usize = 2_000_000;

pub struct Threads {
    /// The machine's name for each variable.
    names: Vec<String>,
    first_values: Vec<Dynamic>,
    values: FxHashMap<Thread, Vec<Dynamic>>,
    /// At this many threads, those whose variables are as they began are forgotten.
    next_sweep: usize,
}

impl Threads {
    pub fn new(variables: &[(String, Dynamic)]) -> Self {
        let (names, first_values) = variables.iter().cloned().unzip();
        Threads { names, first_values, values: FxHashMap::default(), next_sweep: 0 }
    }

    /// Lends the thread's variables to the machine while `run` runs.
    #[inline]
    pub fn run_on(
        &mut self,
        thread: Thread,
        machine: &mut Machine,
        rule: &HostRule,
        run: impl FnOnce(&mut Machine) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if rule.thread_variables.is_empty() {
            return run(machine);
        }
        if self.values.len() >= self.next_sweep {
            self.sweep();
        }
        let is_full = self.values.len() >= MAX_THREADS;
        let values = match self.values.entry(thread) {
            Entry::Vacant(_) if is_full => {
                let message = format!("{MAX_THREADS} threads already hold `self` variables");
                return Err(Fault { message, span: rule.action.span, is_runaway: false });
            }
            entry => entry.or_insert_with(|| self.first_values.clone()),
        };
        let mut exchange = |machine: &mut Machine| {
            for &index in &rule.thread_variables {
                machine.swap(&self.names[index], &mut values[index]);
            }
        };
        exchange(machine);
        let result = run(machine);
        exchange(machine);
        result
    }

    pub fn forget(&mut self, thread: Thread) {
        self.values.remove(&thread);
    }

    #[cold]
    fn sweep(&mut self) {
        self.values.retain(|_, values| {
            !values
                .iter()
                .zip(&self.first_values)
                .all(|(now, first)| is_same_simple_value(now, first))
        });
        self.next_sweep = 1024 + 2 * self.values.len();
    }
}
