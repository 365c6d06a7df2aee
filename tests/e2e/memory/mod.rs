//! The memory probes and their scripts.

mod allocations;
mod collectors;
mod heap;
mod retention;
mod sampling;

use jscript_harness::Counts;

fn counts<const N: usize>(rows: [(&str, i64); N]) -> Counts {
    rows.into_iter().map(|(key, count)| (key.to_owned(), count)).collect()
}
