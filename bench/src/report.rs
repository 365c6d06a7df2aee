//! Prints results as Markdown tables, row by row as they are measured.

use std::fmt::Display;
use std::path::PathBuf;

use crate::figure::Figure;

pub struct Report {
    /// How many times a suite should repeat each measurement.
    pub runs: usize,
    /// Another build of `jscript`, and which cases to compare with it.
    pub baseline: Option<(PathBuf, String)>,
    pub bars: Vec<Bar>,
    columns: &'static [&'static str],
}

/// One comparison of costs for each call, in nanoseconds.
pub struct Bar {
    pub what: String,
    pub ours: f64,
    pub peer: String,
    pub theirs: f64,
}

impl Report {
    pub fn new(runs: usize, baseline: Option<(PathBuf, String)>) -> Self {
        Report { runs, baseline, bars: Vec::new(), columns: &[] }
    }

    pub fn heading(&mut self, title: &str) {
        self.columns = &[];
        println!("\n## {title}");
    }

    /// Starts a new table whenever the columns change.
    pub fn row(&mut self, columns: &'static [&'static str], cells: &[&dyn Display]) {
        if std::mem::replace(&mut self.columns, columns) != columns {
            println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
        }
        println!("| {} |", cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "));
    }

    /// Ours beside a peer's, where less is better. `at_most` is the target for their ratio.
    pub fn compare(
        &mut self,
        what: &str,
        ours: &Figure,
        peer: &str,
        theirs: &Figure,
        at_most: Option<f64>,
    ) {
        let ratio = ours.over(theirs);
        const COLUMNS: &[&str] =
            &["case", "jscript", "beside", "its figure", "ratio", "target", "quickest rounds"];
        let verdict = verdict(&ratio, at_most);
        match ours.quickest.zip(theirs.quickest) {
            None => self.row(&COLUMNS[..6], &[&what, ours, &peer, theirs, &ratio, &verdict]),
            Some((least, their_least)) => {
                let quickest =
                    format!("{least:.1} / {their_least:.1} = {:.3}", least / their_least);
                self.row(COLUMNS, &[&what, ours, &peer, theirs, &ratio, &verdict, &quickest]);
            }
        }
    }

    /// A figure that has a target of its own, in its own unit.
    pub fn bound(&mut self, what: &str, ours: &Figure, at_most: Option<f64>) {
        self.row(&["case", "jscript", "target"], &[&what, ours, &verdict(ours, at_most)]);
    }

    /// For a remark, or a peer that cannot run here.
    pub fn note(&mut self, text: &str) {
        self.columns = &[];
        println!("\n{text}");
    }
}

fn verdict(figure: &Figure, at_most: Option<f64>) -> String {
    match at_most {
        Some(bound) if figure.median() <= bound => format!("{bound}: met"),
        Some(bound) => format!("{bound}: **missed**"),
        None => String::new(),
    }
}
