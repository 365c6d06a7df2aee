//! Lets tasks begin or not, so that a search can change the woven methods between whole tasks.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use jscript_bus::Tally;
use jscript_plan::FIRST_TRIAL_TASK;

use crate::engine::Engine;
use crate::sites::Method;
use crate::thread::{Frame, HandOff};

impl Engine {
    /// The gate bits that are set inside a search's tasks.
    fn search_roots(&self) -> u16 {
        self.plan.search.as_ref().map_or(0, |search| search.roots)
    }

    /// From here on, a call of a root opens no context.
    pub fn refuse_tasks(&self) {
        self.may_open.store(!self.search_roots(), SeqCst);
    }

    /// Begins a round: one of a search's trials, or else the last.
    pub fn admit_tasks(&self, is_trial: bool) {
        let first_number = if is_trial { FIRST_TRIAL_TASK } else { 1 };
        self.tasks.iter().for_each(|begun| begun.store(first_number - 1, Relaxed));
        self.tasks_in_round.store(0, Relaxed);
        self.is_on_trial.store(is_trial, Relaxed);
        self.bus.tally(Tally::OpenTasks).store(0, Relaxed);
        self.may_open.store(u16::MAX, SeqCst);
    }

    /// How many tasks have begun in this trial.
    pub fn tasks_in_round(&self) -> u64 {
        self.tasks_in_round.load(Relaxed)
    }

    /// The gate bits that the next frame really sets, given those that it would. Inside a task that was
    /// refused, no other begins.
    #[cold]
    pub(crate) fn admit_above(&self, frames: &[Frame], site: usize, opened: u16) -> u16 {
        let sites = frames.iter().filter_map(|frame| self.sites.call(frame.site as usize));
        let refused = sites.fold(0, |bits, site| bits | site.opens) & self.search_roots();
        let opened = opened & self.may_open.load(Relaxed) & !refused;
        if opened & self.search_roots() != 0 && self.is_on_trial.load(Relaxed) {
            self.tasks_in_round.fetch_add(1, Relaxed);
            self.sites.call(site).inspect(|site| _ = site.method.lead.fetch_add(1, Relaxed));
        }
        opened
    }

    /// A call is the outermost of work that was handed off.
    pub(crate) fn notice_hand_off(&self, method: &Method) {
        if self.is_on_trial.load(Relaxed) {
            method.lead.fetch_sub(1, Relaxed);
        }
    }

    /// From here on, the work that has been handed off so far is in no task.
    pub(crate) fn cut_off_hand_offs(&self) {
        self.round_began.store(self.clock.ticks(), SeqCst);
    }

    pub(crate) fn is_of_earlier_round(&self, ticks: u64) -> bool {
        ticks < self.round_began.load(Relaxed)
    }

    /// The gate of a thread that does this work.
    pub(crate) fn gate_for(&self, work: &HandOff, gate: u16) -> u16 {
        if self.is_of_earlier_round(work.at) { gate & !self.search_roots() } else { gate }
    }

    /// Whether no thread is in a task, and no task that `task-end` awaits has work on its way.
    pub(crate) fn is_between_tasks(&self) -> bool {
        self.bus.tally(Tally::OpenTasks).load(Acquire) == 0 && self.slots_in_tasks().is_empty()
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
