//! The scripts that know servers, clients, drivers and pools, on the real ones.

mod http;
mod pools;
mod sql;

use std::fs;

use jscript_harness::{Counts, repository};

fn counts(rows: impl IntoIterator<Item = (impl ToString, i64)>) -> Counts {
    rows.into_iter().map(|(key, count)| (key.to_string(), count)).collect()
}

/// As `frame` gives it: the first line of `class` with this text, in `method`.
fn line_of(class: &str, method: &str, text: &str) -> String {
    let file = repository().join(format!("tests/java/{}.java", class.replace('.', "/")));
    let source = fs::read_to_string(file).unwrap();
    let is_start =
        |line: &str| line.starts_with("    static") && line.contains(&format!(" {method}("));
    let mut lines = source.lines().zip(1..).skip_while(|(line, _)| !is_start(line));
    let (_, number) = lines.find(|(line, _)| line.contains(text)).expect("such a line");
    format!("{class}.{method}:{number}")
}
