//! Run-time errors: each is counted, and the first from each place is shown.

use std::io::Write;

use jscript_lang::engine::Fault;
use jscript_lang::{Program, Span};
use rustc_hash::FxHashSet;

/// A clause that ran away at every event would keep the host from ever catching up.
const MAX_RUNAWAYS: u8 = 3;

pub struct Faults {
    count: u64,
    shown: FxHashSet<Option<Span>>,
    /// For each rule.
    runaways: Vec<u8>,
}

impl Faults {
    pub fn new(rules: usize) -> Self {
        Faults { count: 0, shown: FxHashSet::default(), runaways: vec![0; rules] }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Counts an error if so.
    #[inline]
    pub fn is_switched_off(&mut self, rule: usize) -> bool {
        let is_off = self.runaways[rule] >= MAX_RUNAWAYS;
        self.count = self.count.saturating_add(is_off.into());
        is_off
    }

    pub fn is_new(&self, span: Option<Span>) -> bool {
        !self.shown.contains(&span)
    }

    pub fn in_host(&mut self, program: &Program, rule: usize, fault: &Fault) {
        self.runaways[rule] += u8::from(fault.is_runaway);
        // A limit strikes at any step of a loop, which is still one fault.
        if fault.is_runaway && self.runaways[rule] > 1 {
            self.shown.insert(Some(fault.span));
        }
        self.add(program, Some(fault.span), &fault.message, 1);
        if self.runaways[rule] == MAX_RUNAWAYS {
            let message = format!("this clause was stopped {MAX_RUNAWAYS} times, and is now off");
            let hint = "its further events are counted as errors";
            show(&program.report(Some(fault.span), &message, hint));
        }
    }

    pub fn add(&mut self, program: &Program, span: Option<Span>, message: &str, count: u64) {
        self.count = self.count.saturating_add(count);
        if self.shown.insert(span) {
            show(&program.report(span, message, "more errors here are counted, but not shown"));
        }
    }
}

/// A closed standard error must not cost the results.
fn show(report: &str) {
    let _ = writeln!(std::io::stderr(), "{report}");
}
