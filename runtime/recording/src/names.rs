//! Probes and values go by the names that scripts give them, which outlast any plan.

use jscript_plan::table::{Origin, Parameter};
use jscript_plan::{Context, Field, Form, Plan, Probe, Read, Root, Step};

use crate::stored::about::Argument;

/// `None` for what a replay works out from the event's time, thread and calls.
pub fn stored_name(plan: &Plan, probe: Probe, read: &Read) -> Option<String> {
    use Field::*;
    let is_worked_out = match read {
        Read::Field(Pid | Ts | Walltime | Tid | Queued | Task) | Read::Recorded(_) => true,
        Read::Field(Name | Class | Method | Signature | Duration | SelfTime) => probe.is_on_calls(),
        Read::Context(_) => has_traced_stack(probe),
        _ => false,
    };
    (!is_worked_out).then(|| name(plan, read))
}

/// Whether its events come in order among their thread's calls. A sample is reported a while later.
pub fn has_traced_stack(probe: Probe) -> bool {
    matches!(probe.info().origin, Origin::Thread | Origin::Task)
        && !matches!(probe, Probe::CpuSample { .. })
}

/// A task's values are those of its root's return.
pub fn stored_as(probe: Probe) -> Probe {
    if let Probe::TaskEnd { methods } = probe { Probe::MethodReturn { methods } } else { probe }
}

pub fn name(plan: &Plan, read: &Read) -> String {
    let pattern = |id: usize| Argument::Pattern(plan.patterns[id].clone()).to_string();
    let call = |function: &str, context: Option<usize>| {
        format!("{function}({})", context.map(|it| pattern(plan.contexts[it])).unwrap_or_default())
    };
    match *read {
        Read::Field(field) => field.name().into(),
        Read::Target { ref root, ref steps, form } => chain(plan, root, steps, form),
        Read::Context(Context::Within(it)) => call("within", Some(it)),
        Read::Context(Context::Depth(from)) => call("depth", from),
        Read::Context(Context::Path(from)) => call("path", from),
        Read::Context(Context::Task(it)) => call("task", Some(it)),
        Read::Context(Context::Calls(it)) => call("calls", Some(it)),
        Read::Context(Context::Caller) => "caller".into(),
        Read::Stack { innermost: None } => STACK.into(),
        Read::Stack { innermost: Some(count) } => format!("stack({count})"),
        Read::Frame(id) => format!("frame({})", pattern(id)),
        Read::Mdc(ref key) => format!("mdc({})", serde_json::json!(key)),
        Read::Retainers => "retainers()".into(),
        Read::Holds => "holds()".into(),
        Read::ProcessCpu => "process_cpu()".into(),
        Read::Recorded(ref name) => format!("recorded({name:?})"),
    }
}

pub const STACK: &str = "stack()";

/// The value that this one is a part of.
pub fn whole_of(read: &Read) -> Option<&'static str> {
    match read {
        Read::Stack { innermost: Some(_) } => Some(STACK),
        Read::Target { root: Root::Arg(_), steps, form: Form::Copy | Form::Whole } => {
            steps.is_empty().then_some("args")
        }
        _ => None,
    }
}

fn chain(plan: &Plan, root: &Root, steps: &[Step], form: Form) -> String {
    let mut text = match root {
        Root::Arg(at) => format!("args[{at}]"),
        Root::Args => "args".into(),
        Root::Receiver => "receiver".into(),
        Root::Retval => "retval".into(),
        Root::Exception => "exception".into(),
        Root::Continuation => "continuation".into(),
        Root::Local(name) => format!("locals.{name}"),
        Root::Static { class, field } => format!("static_field(\"{class}.{field}\")"),
    };
    for step in steps {
        text = match step {
            Step::Field(field) => format!("{text}.{field}"),
            Step::Index(at) => format!("{text}[{at}]"),
            Step::Key(key) => format!("{text}[{}]", serde_json::json!(key)),
            Step::At(key) => format!("{text}[{}]", name(plan, key)),
            Step::OfThread => format!("thread_local({text})"),
        };
    }
    match form {
        Form::Copy | Form::Whole | Form::Items => text,
        Form::ClassOf => format!("class_of({text})"),
        Form::Len => format!("len({text})"),
        Form::Id => format!("id({text})"),
    }
}

/// One for each of the probe's parameters.
pub fn arguments(plan: &Plan, probe: Probe) -> Vec<Argument> {
    // A variant's fields are its arguments, and those for patterns have their parameters' names.
    let variant = serde_json::json!(probe);
    let fields = variant.as_object().and_then(|it| it.values().next()?.as_object());
    let argument = |parameter: &Parameter| match parameter {
        Parameter::Pattern { name, .. } => {
            Some(Argument::Pattern(plan.patterns[fields?.get(*name)?.as_u64()? as usize].clone()))
        }
        Parameter::Quantity { .. } => fields?.values().next()?.as_u64().map(Argument::Number),
    };
    probe.info().parameters.iter().filter_map(argument).collect()
}

#[test]
fn every_probe_gives_its_arguments() {
    let plan = Plan { patterns: vec![vec!["a".into()], vec!["b".into()]], ..Plan::default() };
    for info in &jscript_plan::table::PROBES {
        let expected = info.parameters.iter().enumerate().map(|(at, parameter)| match parameter {
            Parameter::Pattern { .. } => Argument::Pattern(plan.patterns[1 - at].clone()),
            Parameter::Quantity { .. } => Argument::Number(1 - at as u64),
        });
        assert_eq!(arguments(&plan, (info.build)(&[1, 0])), Vec::from_iter(expected), "{info:?}");
    }
}
