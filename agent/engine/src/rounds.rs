//! Lets tasks begin or not, so that a search can change the woven methods between whole tasks.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use jscript_bus::Tally;

use crate::engine::Engine;

impl Engine {
    /// The gate bits that are set inside a search's tasks.
    fn search_roots(&self) -> u16 {
        self.plan.search.as_ref().map_or(0, |search| search.roots)
    }

    /// From here on, a call of a root opens no context.
    pub fn refuse_tasks(&self) {
        self.may_open.store(!self.search_roots(), SeqCst);
    }

    pub fn admit_tasks(&self, first_number: u64) {
        self.tasks.iter().for_each(|begun| begun.store(first_number - 1, Relaxed));
        self.may_open.store(u16::MAX, SeqCst);
    }

    pub fn is_in_task(&self, slot: usize) -> bool {
        self.bus.slot(slot).gate().load(Acquire) as u16 & self.search_roots() != 0
    }

    /// In rising order.
    pub fn slots_in_tasks(&self) -> Vec<usize> {
        let highest = (self.bus.tally(Tally::Slots).load(Acquire) as usize).min(jscript_bus::SLOTS);
        (1..=highest).filter(|&slot| self.is_in_task(slot)).collect()
    }
}
