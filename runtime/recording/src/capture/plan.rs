//! The plan that records a script's events.

use jscript_plan::table::Origin;
use jscript_plan::{Expr, Field, Form, Needs, Plan, Probe, Read, Root, Rule, Stmt, Value};

use crate::names::{arguments, stored_as, stored_name};
use crate::stored::about;

/// What tells one event of a probe from another, costs next to nothing, and is no data of the target.
const ALWAYS_STORED: [Field; 9] = {
    use Field::*;
    [Name, Class, Thrown, Duration, Size, Weight, Cause, HeapUsed, State]
};

pub struct Capture {
    /// Its first rules record, one for each of `probes`. The script's own follow.
    pub plan: Plan,
    pub(super) probes: Vec<about::Probe>,
}

impl Capture {
    /// With `is_run` the script runs too, as far as it takes for that to call `exit`.
    pub fn new(script: &Plan, is_run: bool) -> Result<Self, String> {
        if script.search.is_some() {
            return Err("`:hot` changes as it searches, so it cannot be recorded; name the methods, or use `:app`".into());
        }
        let mut plan = Plan { rules: Vec::new(), ..script.clone() };
        let mut probes = Vec::new();
        let wanted = wanted(script)?;
        for (probe, reads) in
            wanted.iter().filter(|(it, reads)| !it.is_on_calls() || !reads.is_empty())
        {
            probes.push(describe(&plan, *probe, reads));
            plan.rules.push(rule(probes.len(), *probe, Stmt::Record(reads.clone())));
        }
        add_calls(script, &mut plan, &mut probes);
        if probes.is_empty() {
            return Err("this script has no probe that fires in a JVM, so nothing to record".into());
        }
        // Any later script may use it.
        pattern_id(&mut plan, ":app");
        if is_run {
            let first_clause = plan.rules.len() + 2;
            plan.rules.extend(script.rules.iter().map(|rule| lean(script, rule, first_clause)));
        }
        // Which of Reactor's publishers hold a task open depends on where its root is.
        for probe in script.needs.each().filter(|it| matches!(it, Probe::TaskEnd { .. })) {
            let clause = plan.rules.last().map_or(0, |rule| rule.clause + 1);
            plan.rules.push(Rule { clause, probe, predicate: None, action: Vec::new() });
        }
        plan.needs = Needs::of(&plan);
        let stack = &mut plan.needs.stack;
        (stack.whole, stack.times_all) = (true, true);
        // A later script may ask for a context, even if this one does not.
        stack.follows = !script.same_thread && probes.iter().any(about::Probe::is_on_calls);
        stack.follows_suspensions = stack.follows;
        let is_cpu_time = |read: &Read| *read == Read::Field(Field::CpuTime);
        stack.task_cpu_time = script.needs.reads(Probe::is_on_calls).any(is_cpu_time);
        Ok(Capture { plan, probes })
    }

    /// How many rules stand before the script's own.
    pub fn rules(&self) -> usize {
        self.probes.len()
    }
}

fn rule(clause: usize, probe: Probe, action: Stmt) -> Rule {
    Rule { clause, probe, predicate: None, action: vec![action] }
}

fn describe(plan: &Plan, probe: Probe, reads: &[Read]) -> about::Probe {
    let values = reads.iter().filter_map(|read| stored_name(plan, probe, read)).collect();
    about::Probe { name: probe.info().name.into(), arguments: arguments(plan, probe), values }
}

fn pattern_id(plan: &mut Plan, text: &str) -> usize {
    plan.patterns.iter().position(|it| *it == [text]).unwrap_or_else(|| {
        plan.patterns.push(vec![text.into()]);
        plan.patterns.len() - 1
    })
}

/// Each probe once, with the values to store.
fn wanted(script: &Plan) -> Result<Vec<(Probe, Vec<Read>)>, String> {
    let mut wanted: Vec<(Probe, Vec<Read>)> = Vec::new();
    for rule in script.rules.iter().filter(|rule| !rule.is_never_run()) {
        let (probe, info) = (stored_as(rule.probe), rule.probe.info());
        let name = |read: &Read| stored_name(script, probe, read);
        let mut reads = rule.all_reads();
        match info.origin {
            Origin::Kernel => {
                return Err(format!("`{}` cannot be recorded; run this script live", info.name));
            }
            Origin::Host => match reads.iter().find_map(name) {
                Some(name) => {
                    return Err(format!(
                        "`{name}` cannot be recorded in `{}`; read it in a probe that fires in the \
                         JVM, such as `sample(1s)`",
                        info.name
                    ));
                }
                None => continue,
            },
            _ if probe.is_on_calls() => {
                reads.retain(|read| *read != Read::Field(Field::Thrown));
                let of_receiver = |form| Read::Target { root: Root::Receiver, steps: vec![], form };
                let tells_receiver = rule.keeps() && script.needs.receivers;
                reads.extend(
                    [Form::Id, Form::ClassOf]
                        .map(of_receiver)
                        .into_iter()
                        .filter(|_| tells_receiver),
                );
            }
            _ => {
                let fields = ALWAYS_STORED.into_iter().filter(|it| info.has_field(it.name()));
                reads.extend(fields.map(Read::Field));
            }
        }
        if !wanted.iter().any(|(known, _)| *known == probe) {
            wanted.push((probe, Vec::new()));
        }
        let known =
            &mut wanted.iter_mut().find(|(known, _)| *known == probe).expect("it was added").1;
        for read in reads.into_iter().filter(|read| name(read).is_some()) {
            match known.iter_mut().find(|it| name(it) == name(&read)) {
                Some(it) if fullness(it) < fullness(&read) => *it = read,
                Some(_) => {}
                None => known.push(read),
            }
        }
    }
    Ok(wanted)
}

/// Of the forms of a copy, each has all that the one before it has.
fn fullness(read: &Read) -> Option<usize> {
    let Read::Target { form, .. } = read else { return None };
    [Form::Copy, Form::Whole, Form::Items].iter().position(|it| it == form)
}

/// Stores the calls of all methods on the script's traced stack. Each string is a pattern of its own,
/// so that a later script can use it alone. The rules come after those that store the calls' values.
fn add_calls(script: &Plan, plan: &mut Plan, probes: &mut Vec<about::Probe>) {
    let on_calls = script.needs.each().filter(|probe| probe.is_on_calls());
    let patterns = on_calls.filter_map(Probe::woven_methods).chain(script.contexts.iter().copied());
    let mut strings: Vec<_> = patterns.flat_map(|id| &script.patterns[id]).collect();
    strings.sort();
    strings.dedup();
    let ids: Vec<_> =
        strings.iter().filter(|it| !it.is_empty()).map(|it| pattern_id(plan, it)).collect();
    let clause = plan.rules.len() + 1;
    for methods in ids {
        probes.push(describe(plan, Probe::MethodEntry { methods }, &[]));
        plan.rules.push(rule(clause, Probe::MethodEntry { methods }, Stmt::Stamp));
        probes.push(describe(plan, Probe::MethodReturn { methods }, &[Read::Field(Field::Thrown)]));
        plan.rules.push(rule(clause + 1, Probe::MethodReturn { methods }, Stmt::Stamp));
    }
}

/// One of the script's rules, which never runs unless it can lead to `exit`.
fn lean(script: &Plan, rule: &Rule, first_clause: usize) -> Rule {
    let reads_rows = script.needs.has(|probe| matches!(probe, Probe::Tick { .. }));
    let matters = |stmt: &Stmt| match stmt {
        Stmt::Aggregate { .. } => reads_rows,
        Stmt::Keep | Stmt::Usdt | Stmt::SetVariable(..) => false,
        _ => true,
    };
    let clause = first_clause + rule.clause;
    if rule.action.iter().any(matters) && !rule.is_never_run() {
        return Rule { clause, ..rule.clone() };
    }
    Rule {
        clause,
        probe: Probe::End,
        predicate: Some((Expr::Constant(Value::Bool(false)), 0)),
        action: Vec::new(),
    }
}
