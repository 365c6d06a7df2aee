//! Patterns match every call that a Java or Kotlin programmer means by them, once.

mod kotlin;
mod names;
mod roles;
mod spring;

use jscript_harness::{Counts, Jvm, Report};

/// Counts one round's entries by `name`.
fn entries(jvm: &mut Jvm, pattern: &str) -> Report {
    let script = format!("method-entry({pattern:?}) {{ @[name] = count(); }}");
    jvm.trace_round(&["-e", &script]).exact()
}

fn calls(jvm: &mut Jvm, pattern: &str) -> Counts {
    entries(jvm, pattern).aggregation("").counts()
}

/// The rows, with `prefix` before each name.
fn counts(prefix: &str, rows: &[(&str, i64)]) -> Counts {
    rows.iter().map(|&(name, count)| (format!("{prefix}{name}"), count)).collect()
}
