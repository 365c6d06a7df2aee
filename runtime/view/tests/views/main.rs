//! Each view in each format, written through `Output` and read back, by other programs if any can.

mod files;
mod pictures;
mod tables;
mod trees;

use std::io::Write;
use std::process::{Command, Stdio};

use jscript_plan::{Function, Key, Number, Stats, Unit};
use jscript_view::{Aggregation, Format, Options, Output, Summary, View};

/// Text that would be markup, a formula or a command wherever it went unescaped.
const HOSTILE: &str = "=1+1 </text><script>&amp;\"];x->y;\\N\u{1b}[2J\u{0}\n\u{202e}\\";

fn run(format: Format, views: &[View], script: impl FnOnce(&mut Output)) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut output = Output::open(Some(&path), Some(format), views).unwrap();
    script(&mut output);
    output.finish(&Summary::default()).unwrap();
    std::fs::read(path).unwrap()
}

fn render_with(view: View, format: Format, data: &Aggregation, options: &Options) -> String {
    let bytes = run(format, &[view], |output| output.show(view, data, options).unwrap());
    String::from_utf8(bytes).unwrap()
}

fn render(view: View, format: Format, data: &Aggregation) -> String {
    render_with(view, format, data, &Options::default())
}

fn limit(limit: usize) -> Options {
    Options { limit: Some(limit), ..Options::default() }
}

fn text(text: &str) -> Key {
    Key::Text(text.into())
}

fn path(names: &str) -> Key {
    Key::Path(names.split_whitespace().collect())
}

fn spent(count: u64, nanos: i128) -> Stats {
    Stats { count, ..Stats::of(Number::Int(nanos)) }
}

/// `@calls[path()] = stats(duration)`, from each path's calls and time.
fn calls(rows: &[(&str, u64, i128)]) -> Aggregation {
    let keys = vec!["path()".into()];
    let mut data = Aggregation::new("calls", Function::Stats, Some(Unit::Nanoseconds), keys);
    data.inclusive = true;
    for &(names, count, nanos) in rows {
        data.merge(vec![path(names)], &spent(count, nanos));
    }
    data
}

fn counts(keys: &[&str], rows: impl IntoIterator<Item = (Vec<Key>, u64)>) -> Aggregation {
    let keys = keys.iter().map(|key| key.to_string()).collect();
    let mut data = Aggregation::new("n", Function::Count, None, keys);
    rows.into_iter().for_each(|(key, count)| data.merge(key, &Stats::counted(count)));
    data
}

fn shop() -> Aggregation {
    calls(&[
        ("a.Shop.buy", 2, 1000),
        ("a.Shop.buy a.Shop.sum", 4, 600),
        ("a.Shop.buy a.Shop.sum a.Shop.sum", 8, 400),
        ("a.Shop.buy a.Item.<init>", 20, 100),
    ])
}

/// Pipes the input through a program, which must succeed.
fn through(program: &str, arguments: &[&str], input: &[u8]) -> String {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("this test needs {program}: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} failed");
    String::from_utf8(output.stdout).unwrap()
}
