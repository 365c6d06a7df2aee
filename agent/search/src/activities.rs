//! What the sampled threads were doing in each traced method, which no duration tells.

use jscript_plan::{Activity, family};
use rustc_hash::FxHashMap;

use crate::choice::Stacks;
use crate::methods::{Methods, Number, Origin};

const MOST_ACTIVITIES: usize = 500;

/// `traced` gives the name that results have for a method, if it is traced.
pub fn activities(
    methods: &Methods,
    stacks: &Stacks,
    traced: impl Fn(Number) -> Option<String>,
) -> Vec<(Activity, f64)> {
    let whole: f64 = stacks.iter().map(|(sample, _)| sample.weight).sum();
    let mut activities = FxHashMap::<Activity, f64>::default();
    for &(sample, frames) in stacks {
        let inward = || frames.iter().rev().copied();
        let is_own = |&method: &Number| methods[method].origin == Origin::Own;
        let name = |method: Option<Number>| method.map(|it| methods[it].name.clone());
        let own = inward().find(is_own);
        // A thread that runs Java code is somewhere else in each sample.
        let innermost =
            inward().next().filter(|&it| sample.state != "RUNNABLE" || methods[it].is_native);
        let jdk = inward().take_while(|&it| methods[it].origin == Origin::Jdk).last();
        let activity = Activity {
            method: inward().filter(is_own).chain(inward()).find_map(&traced),
            own: name(own),
            line: own.and(sample.line),
            callee: name(callee(methods, frames)),
            jdk: name(innermost.and(jdk)),
            innermost: name(innermost),
            state: sample.state.into(),
        };
        *activities.entry(activity).or_default() += sample.weight / whole;
    }
    let mut activities = Vec::from_iter(activities);
    activities.sort_by(|a, b| b.1.total_cmp(&a.1));
    activities.truncate(MOST_ACTIVITIES);
    activities
}

/// The frame by which the stack enters its last library; or the JDK, if the application calls that.
fn callee(methods: &Methods, frames: &[Number]) -> Option<Number> {
    let last = frames.iter().rposition(|&it| methods[it].origin != Origin::Jdk)?;
    if methods[frames[last]].origin == Origin::Own {
        return frames.get(last + 1).copied();
    }
    let library = family(&methods[frames[last]].name);
    let outside_jdk = frames[..=last].iter().rev().filter(|&&it| methods[it].origin != Origin::Jdk);
    outside_jdk.take_while(|&&it| family(&methods[it].name) == library).last().copied()
}
