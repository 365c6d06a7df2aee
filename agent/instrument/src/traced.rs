//! What is woven into each method now, for a search that must know.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use jscript_bus::lock;
use jscript_engine::planner::MethodPlan;
use jscript_engine::{Engine, Method};
use jscript_plan::MethodKey;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Traced {
    /// One for each of its cases.
    methods: Vec<Arc<Method>>,
    /// Whether a call of it can begin a task.
    pub is_root: bool,
}

impl Traced {
    /// As results give it.
    pub fn name(&self) -> &str {
        &self.methods[0].name.text
    }

    /// Whether it more often goes on with another's task than it begins one.
    pub fn is_handed_off(&self) -> bool {
        self.methods.iter().map(|method| method.lead.load(Relaxed)).sum::<i64>() < 0
    }

    /// The estimated ticks in its probes so far.
    pub fn spent(&self) -> u64 {
        self.methods.iter().map(|it| it.spent.load(Relaxed) + it.ticks.load(Relaxed)).sum()
    }
}

#[derive(Default)]
pub struct TracedMethods(Mutex<FxHashMap<MethodKey, Traced>>);

impl TracedMethods {
    /// There is a plan for each case, and one at least.
    pub fn add(
        &self,
        engine: &Engine,
        key: impl FnOnce() -> MethodKey,
        plans: &[(u8, Arc<MethodPlan>)],
    ) {
        let Some(search) = &engine.plan.search else { return };
        let mut sites = plans.iter().filter_map(|(_, plan)| engine.sites.call(plan.call?));
        let traced = Traced {
            methods: plans.iter().map(|(_, plan)| plan.method.clone()).collect(),
            is_root: sites.any(|site| site.opens & search.roots != 0),
        };
        lock(&self.0).insert(key(), traced);
    }

    pub fn has_roots(&self) -> bool {
        lock(&self.0).values().any(|it| it.is_root)
    }

    pub fn forget(&self, classes: &BTreeSet<String>) {
        lock(&self.0).retain(|method, _| !classes.contains(&method.class));
    }

    /// Each under the key that `wanted` gives it, if that gives one.
    pub fn select<K>(&self, wanted: impl Fn(&MethodKey) -> Option<K>) -> Vec<(K, Traced)> {
        lock(&self.0).iter().filter_map(|(key, it)| Some((wanted(key)?, it.clone()))).collect()
    }
}
