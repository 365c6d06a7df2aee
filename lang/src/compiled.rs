//! A clause once it has been checked and rewritten.

use std::collections::BTreeSet;

use jscript_plan::table::ProbeInfo;
use jscript_plan::{Probe, Read};

use crate::engine::Code;
use crate::source::Span;

pub struct Clause {
    pub probes: Vec<(Probe, Span)>,
    /// The predicate, split at `&&`.
    pub conditions: Vec<Fragment>,
    pub action: Fragment,
    pub scope: ClauseScope,
    /// It is on samples, and its predicate starts with a constant that is false.
    pub is_off: bool,
}

impl Clause {
    /// The conditions that remain when so many have been tested, and the action.
    pub fn fragments_after(&self, tested: usize) -> impl Iterator<Item = &Fragment> {
        self.conditions[tested..].iter().chain([&self.action])
    }

    /// What those read of the event.
    pub fn inputs_after(&self, tested: usize) -> BTreeSet<usize> {
        self.fragments_after(tested).flat_map(|it| &it.uses.inputs).copied().collect()
    }

    pub fn site_only(&self) -> Option<Span> {
        self.fragments_after(0).find_map(|fragment| fragment.uses.site_only)
    }
}

/// What the predicate and the action of one clause share.
#[derive(Default)]
pub struct ClauseScope {
    pub probes: Vec<&'static ProbeInfo>,
    pub inputs: Vec<ClauseInput>,
}

impl ClauseScope {
    pub fn new(probes: Vec<&'static ProbeInfo>) -> Self {
        ClauseScope { probes, inputs: Vec::new() }
    }
}

pub struct ClauseInput {
    pub read: Read,
    pub span: Span,
    /// How many of its uses are other than as the whole of an aggregation's key.
    pub plain_uses: usize,
}

pub struct Fragment {
    pub code: Code,
    pub uses: Uses,
}

#[derive(Default)]
pub struct Uses {
    pub inputs: BTreeSet<usize>,
    pub thread_variables: BTreeSet<usize>,
    pub probe_name: bool,
    /// A call of `usdt()` or `keep()`.
    pub site_only: Option<Span>,
}
