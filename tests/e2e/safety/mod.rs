//! Whatever happens, the target carries on unharmed. `docs/safety.md` lists the promises.

mod agents;
mod bytecode;
mod chaos;
mod faults;
mod hot_swaps;
mod jdk;
mod leaf_calls;
mod loaders;
mod poison;
mod restarts;
mod soak;
mod stack_depth;
mod threads;
mod witness;

use jscript_harness::{Counts, Report};

/// A script that keeps the traced stack, and counts the calls of these methods as they end.
fn counting(methods: &str) -> String {
    format!(r#"method-return("{methods}") {{ @calls[name] = count(); @depth = max(depth()); }}"#)
}

fn calls(report: &Report) -> Counts {
    report.aggregation("calls").counts()
}

fn counts<const N: usize>(pairs: [(&str, i64); N]) -> Counts {
    pairs.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}

/// The names and reasons in the summary.
fn skipped(report: &Report) -> Vec<(&str, &str)> {
    let list = report.summary["skipped"].as_array().unwrap().iter();
    list.map(|entry| (entry["name"].as_str().unwrap(), entry["reason"].as_str().unwrap())).collect()
}

/// Asserts that just these were skipped, each for a reason that holds the text given.
#[track_caller]
fn assert_skipped(report: &Report, expected: &[(&str, &str)]) {
    let mut skipped = skipped(report);
    skipped.sort_unstable();
    let agrees = |(found, wanted): (&(&str, &str), &(&str, &str))| {
        found.0 == wanted.0 && found.1.contains(wanted.1)
    };
    assert!(
        skipped.len() == expected.len() && skipped.iter().zip(expected).all(agrees),
        "{skipped:?}"
    );
}
