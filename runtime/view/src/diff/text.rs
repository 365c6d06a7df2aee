//! A comparison as a table, and as JSON Lines.

use std::io::{self, Write};

use jscript_plan::{Key, Number, Unit};
use serde_json::json;

use super::compare::{Change, Comparison, Diff, Verdict};
use crate::json::JsonKey;
use crate::table::grid::Grid;
use crate::units::{counted, fmt_count, fmt_number};
use crate::{key_text, names, printable};

/// Of a longer path, the root and the nearest callers are shown.
const MOST_CALLERS: usize = 4;
const MOST_TASKS: usize = 10;

impl Comparison {
    /// Before, after, and the difference.
    pub(super) fn cells(&self, [before, after]: [Option<f64>; 2], measure: usize) -> [String; 3] {
        let show = |number: f64| match self.unit.filter(|_| measure == 1) {
            None if number.fract() == 0.0 && number.abs() < 1e18 => fmt_count(number as i64),
            unit => fmt_number(Number::Float(number), unit),
        };
        let difference = match after.unwrap_or(0.0) - before.unwrap_or(0.0) {
            0.0 => "=".into(),
            more @ 0.0.. => format!("+{}", show(more)),
            less => show(less),
        };
        [before.map_or("-".into(), show), after.map_or("-".into(), show), difference]
    }

    pub(super) fn measure_name(&self, measure: usize) -> &'static str {
        match (measure, self.unit) {
            (0, _) if self.inclusive => "calls",
            (0, _) => "count",
            (_, Some(Unit::Nanoseconds)) => "time",
            (_, Some(Unit::Bytes)) => "bytes",
            (_, None) => "value",
        }
    }

    pub(super) fn title(&self) -> String {
        format!("@{}{}", self.name, if self.tasks.is_empty() { "" } else { ", for each task" })
    }
}

pub fn label(key: &[Key]) -> String {
    let part = |key: &Key| {
        let Key::Path(path) = key else { return key_text(key) };
        let names = path.names();
        let Some((last, callers @ [_, ..])) = names.split_last() else { return key_text(key) };
        let mut callers: Vec<_> = callers.iter().map(|name| names::short(name)).collect();
        if callers.len() > MOST_CALLERS {
            callers.splice(1..callers.len() - (MOST_CALLERS - 2), ["…".into()]);
        }
        format!("{last}, under {}", callers.join(" > "))
    };
    Vec::from_iter(key.iter().map(part)).join("  ")
}

pub fn write(out: &mut dyn Write, diff: &Diff, top: usize) -> io::Result<()> {
    for (nth, table) in diff.tables.iter().enumerate() {
        writeln!(out, "{}{}", if nth == 0 { "" } else { "\n" }, printable(&table.title()))?;
        for (root, [before, after]) in table.tasks.iter().take(MOST_TASKS) {
            let [before, after] = [before, after].map(|count| fmt_count(*count as i64));
            writeln!(out, "  tasks of {}: {before} before, {after} after", printable(root))?;
        }
        let changed = || table.changes.iter().filter(|it| it.verdict(diff.by) != Verdict::Same);
        let measures = || (0..2).filter(|&at| table.has[at]);
        let mut grid = Grid::new(3 * measures().count());
        let headings =
            |at| [format!("{} before", table.measure_name(at)), "after".into(), "change".into()];
        grid.push(measures().flat_map(headings).chain([String::new(), table.keys.join("  ")]));
        for change in changed().take(top) {
            let verdict = json!(change.verdict(diff.by)).as_str().unwrap_or_default().to_owned();
            let cells = measures().flat_map(|at| table.cells(change.amounts(at), at));
            grid.push(cells.chain([verdict, label(&change.key)]));
        }
        match changed().count() {
            0 => writeln!(out, "  No change in {}.", counted(table.changes.len() as u64, "row"))?,
            count => {
                grid.write(out)?;
                if count > top {
                    let more = counted((count - top) as u64, "smaller change");
                    writeln!(out, "  … and {more}; --format json lists them all")?;
                }
            }
        }
    }
    Ok(())
}

pub fn json(out: &mut dyn Write, diff: &Diff) -> io::Result<()> {
    let number =
        |it: f64| if it.fract() == 0.0 && it.abs() < 9e15 { json!(it as i64) } else { json!(it) };
    for table in &diff.tables {
        let row = |change: &Change| {
            let [before, after] = change.sides.map(|side| {
                side.map(|[count, value]| json!({ "count": count.map(number), "value": value.map(number) }))
            });
            let key: Vec<_> = change.key.iter().map(JsonKey).collect();
            json!({ "key": key, "change": change.verdict(diff.by), "before": before, "after": after })
        };
        let tasks = table.tasks.iter().map(|(root, &[before, after])| {
            json!({ "root": **root, "before": number(before), "after": number(after) })
        });
        let line = json!({
            "type": "diff",
            "name": table.name,
            "unit": table.unit.map(|unit| if unit == Unit::Bytes { "bytes" } else { "ns" }),
            "keys": table.keys,
            "tasks": Vec::from_iter(tasks),
            "rows": Vec::from_iter(table.changes.iter().map(row)),
        });
        writeln!(out, "{line}")?;
    }
    Ok(())
}
