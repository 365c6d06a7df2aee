//! Call contexts follow work from thread to thread.

mod budget;
mod frameworks;
mod jdk;
mod views;

use jscript_harness::{Counts, Jvm, Report};

/// Runs one round. In it, each call of `leaf` names its task by the first argument of `root`, and
/// so many tasks must end. Gives the leaves by `"the task that it names in the task that it ran in"`.
fn leaves_by_task(
    jvm: &mut Jvm,
    (root, leaf): (&str, &str),
    tasks: usize,
    flags: &[&str],
) -> (Counts, Report) {
    let script = format!(
        r#"let ended = 0;
        method-entry("{leaf}") {{ @leaves[task("{root}"), args[0]] = count(); }}
        task-end("{root}") {{ @tasks[task, args[0]] = count(); }}
        task-end("{root}") {{ ended += 1; if ended == {tasks} {{ print("all ended"); }} }}"#
    );
    let mut trace = jvm.trace(&[&["-e", &script], flags].concat());
    jvm.round();
    trace.process.await_stdout(r#"{"type":"print""#);
    let report = trace.stop().exact();
    assert_eq!([&report.summary["open_tasks"], &report.summary["unfollowed"]], [0, 0]);
    let ended = report.aggregation("tasks");
    assert_eq!((ended.rows.len(), ended.total()), (tasks, tasks as i64), "{ended:?}");
    let text = |value: &serde_json::Value| value.to_string().replace('"', "");
    let leaves = report.aggregation("leaves").sum_by(|leaf| {
        let task = ended.rows.iter().find(|task| task.key[0] == leaf.key[0]);
        Some(format!(
            "{} in {}",
            text(&leaf.key[1]),
            task.map_or("none".into(), |it| text(&it.key[1]))
        ))
    });
    (leaves, report)
}

/// Each task has so many leaves, all its own.
fn own<Name: ToString>(leaves: impl IntoIterator<Item = (Name, i64)>) -> Counts {
    let label = |name: String| format!("{name} in {}", if name == "0" { "none" } else { &name });
    leaves.into_iter().map(|(name, count)| (label(name.to_string()), count)).collect()
}
