//! The output of `--format json`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Finished;

/// Numbers by name, in the form of `truth.json`.
pub type Counts = BTreeMap<String, i64>;

/// All that one run wrote.
#[derive(Debug)]
pub struct Report {
    /// Every line of standard output.
    pub lines: Vec<Value>,
    /// The last of them.
    pub summary: Value,
    pub stderr: String,
}

impl From<Finished> for Report {
    #[track_caller]
    fn from(Finished { stdout, stderr, .. }: Finished) -> Self {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        let lines: Vec<Value> = stdout.lines().map(parse).collect();
        let summary = lines.last().cloned().unwrap_or_default();
        assert_eq!(summary["type"], "summary", "the summary must come last\n{stderr}");
        Self { lines, summary, stderr }
    }
}

impl Report {
    /// The text of each `print` and `printf`.
    pub fn prints(&self) -> Vec<&str> {
        self.lines
            .iter()
            .filter(|line| line["type"] == "print")
            .filter_map(|line| line["text"].as_str())
            .collect()
    }

    /// The last showing of `@name`; `""` is the bare `@`.
    #[track_caller]
    pub fn aggregation(&self, name: &str) -> Aggregation {
        let line =
            self.lines.iter().rfind(|line| line["type"] == "aggregation" && line["name"] == name);
        let line = line.unwrap_or_else(|| panic!("no @{name} in the output\n{}", self.stderr));
        let row = |row: &Value| Row {
            key: row["key"].as_array().expect("a key").clone(),
            value: row["value"].clone(),
        };
        Aggregation { rows: line["rows"].as_array().expect("rows").iter().map(row).collect() }
    }

    /// Asserts that nothing was dropped or lost, and that no action failed.
    #[track_caller]
    pub fn exact(self) -> Self {
        for member in ["dropped", "lost", "errors"] {
            assert_eq!(self.summary[member], 0, "{member} in {}\n{}", self.summary, self.stderr);
        }
        self
    }

    /// The warning about overhead aside, which depends on the machine.
    #[track_caller]
    pub fn assert_no_warning(&self) {
        let mut lines = self.stderr.lines().filter(|line| !line.contains("tracing takes about"));
        assert!(!lines.any(|line| line.contains("warning")), "{}", self.stderr);
    }
}

/// One aggregation's rows, in the order shown.
#[derive(Debug)]
pub struct Aggregation {
    pub rows: Vec<Row>,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub key: Vec<Value>,
    pub value: Value,
}

impl Aggregation {
    /// [`Row::count`] by [`Row::label`].
    pub fn counts(&self) -> Counts {
        self.sum_by(|row| Some(row.label()))
    }

    /// The sum of every [`Row::count`].
    pub fn total(&self) -> i64 {
        self.rows.iter().map(Row::count).sum()
    }

    /// For rows keyed by a path: the calls of each method, like `calls` in `truth.json`.
    pub fn calls(&self) -> Counts {
        self.sum_by(|row| row.path().last().map(|name| name.to_string()))
    }

    /// For rows keyed by a path: `"caller -> callee"`, like `edges` in `truth.json`.
    pub fn edges(&self) -> Counts {
        self.sum_by(|row| row.path().last_chunk::<2>().map(|edge| edge.join(" -> ")))
    }

    /// For rows keyed by a path: the length of the longest.
    pub fn depth(&self) -> usize {
        self.rows.iter().map(|row| row.path().len()).max().unwrap_or(0)
    }

    /// Adds up [`Row::count`] under the name that `name` gives each row.
    pub fn sum_by(&self, name: impl Fn(&Row) -> Option<String>) -> Counts {
        let mut counts = Counts::new();
        for row in &self.rows {
            if let Some(name) = name(row) {
                *counts.entry(name).or_default() += row.count();
            }
        }
        counts
    }
}

impl Row {
    /// The value if it is an integer; otherwise its `count` member.
    pub fn count(&self) -> i64 {
        self.value
            .as_i64()
            .or(self.value["count"].as_i64())
            .unwrap_or_else(|| panic!("no count in {self:?}"))
    }

    /// The key as text: its parts joined by `", "`, and the frames of a path by `" -> "`.
    pub fn label(&self) -> String {
        self.key.iter().map(text).collect::<Vec<_>>().join(", ")
    }

    /// The first part of the key that is a path or stack; empty if there is none.
    pub fn path(&self) -> Vec<&str> {
        self.key
            .iter()
            .find_map(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }
}

fn text(part: &Value) -> String {
    match part {
        Value::String(string) => string.clone(),
        Value::Array(frames) => frames.iter().map(text).collect::<Vec<_>>().join(" -> "),
        other => other.to_string(),
    }
}
