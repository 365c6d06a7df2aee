//! `table()`: rows, largest first.

pub mod bars;
pub mod columns;
pub mod grid;

use std::io::{self, Write};

use jscript_plan::{Function, Key, Number, Unit};

use crate::aggregation::key_text;
use crate::escape::{csv_text, one_line};
use crate::units::{counted, fmt_number};
use crate::{Aggregation, Measure, Options, Row};
use grid::Grid;

/// The numbers come first, so that a long key pushes nothing off the screen.
pub fn text(out: &mut dyn Write, data: &Aggregation, options: &Options) -> io::Result<()> {
    writeln!(out, "{}", one_line(&options.title_for(data)))?;
    let rows = data.rows();
    let shown = &rows[..rows.len().min(options.limit.unwrap_or(usize::MAX))];
    match data.function {
        _ if rows.is_empty() => writeln!(out, "  (no events)")?,
        Function::Histogram(scale) => {
            for (index, row) in shown.iter().enumerate() {
                if index > 0 {
                    writeln!(out)?;
                }
                grid_of(data, &[*row]).write(out)?;
                bars::write(out, row.measure, scale, data.unit)?;
            }
        }
        _ => grid_of(data, shown).write(out)?,
    }
    left_out(out, rows.len(), options)
}

fn left_out(out: &mut dyn Write, rows: usize, options: &Options) -> io::Result<()> {
    match rows.saturating_sub(options.limit.unwrap_or(usize::MAX)) {
        0 => Ok(()),
        left_out => writeln!(out, "  … and {}", counted(left_out as u64, "smaller row")),
    }
}

fn grid_of(data: &Aggregation, rows: &[Row]) -> Grid {
    let headings = headings(data.function);
    let mut grid = Grid::new(headings.len());
    grid.push(headings.iter().copied().chain(data.keys.iter().map(String::as_str)));
    for row in rows {
        let numbers = numbers(data, row.measure);
        let numbers = numbers.into_iter().map(|(number, unit)| fmt_number(number, unit));
        push_row(&mut grid, numbers.collect(), row.key);
    }
    grid
}

/// A path takes a line for each name, outermost first.
fn push_row(grid: &mut Grid, mut numbers: Vec<String>, key: &[Key]) {
    let keys: Vec<Vec<String>> = key.iter().map(key_lines).collect();
    for line in 0..keys.iter().map(Vec::len).max().unwrap_or(1) {
        let keys = keys.iter().map(|lines| lines.get(line).map_or("", String::as_str));
        grid.push(numbers.iter().map(String::as_str).chain(keys));
        numbers.iter_mut().for_each(String::clear);
    }
}

fn key_lines(key: &Key) -> Vec<String> {
    match key {
        Key::Path(path) if path.is_empty() => vec!["(none)".into()],
        Key::Path(path) => {
            let indent = |index| if index == 0 { "" } else { "> " };
            path.names()
                .iter()
                .enumerate()
                .map(|(i, name)| format!("{}{name}", indent(i)))
                .collect()
        }
        other => vec![key_text(other)],
    }
}

/// Raw numbers, after the keys. Returns a remark if rows were left out.
pub fn csv(
    out: &mut dyn Write,
    data: &Aggregation,
    options: &Options,
) -> io::Result<Option<String>> {
    // Through memory, because the library's errors hide the kind of a failed write.
    let mut writer = csv::Writer::from_writer(Vec::new());
    let keys = data.keys.iter().map(|key| csv_text(key));
    writer.write_record(keys.chain(headings(data.function).into_iter().map(String::from)))?;
    for row in data.rows().into_iter().take(options.limit.unwrap_or(usize::MAX)) {
        let numbers = numbers(data, row.measure).into_iter().map(|(number, _)| csv_number(number));
        writer.write_record(row.key.iter().map(csv_key).chain(numbers))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)?;
    Ok(top_of(data.len(), options))
}

fn csv_key(key: &Key) -> String {
    match key {
        Key::Unit => String::new(),
        Key::Int(_) | Key::Float(_) => key_text(key),
        _ => csv_text(&key_text(key)),
    }
}

fn csv_number(number: Number) -> String {
    match number {
        Number::Int(number) => number.to_string(),
        Number::Float(number) => format!("{number:?}"),
    }
}

fn top_of(rows: usize, options: &Options) -> Option<String> {
    let limit = options.limit.filter(|&limit| limit < rows)?;
    Some(format!("The top {limit} of {}.", counted(rows as u64, "row")))
}

pub fn headings(function: Function) -> Vec<&'static str> {
    let stats = ["count", "sum", "min", "avg", "max"];
    match function {
        Function::Stats => stats.into(),
        Function::Histogram(_) => {
            stats.into_iter().chain(Measure::QUANTILES.map(|(name, _)| name)).collect()
        }
        single => vec![single.name()],
    }
}

/// One number for each of [`headings`].
pub fn numbers(data: &Aggregation, measure: &Measure) -> Vec<(Number, Option<Unit>)> {
    let stats = &measure.stats;
    let count = (Number::Int(stats.count.into()), None);
    let mut values = vec![stats.sum, stats.min, Number::Float(stats.avg()), stats.max];
    match data.function {
        Function::Count => return vec![count],
        Function::Stats => {}
        Function::Histogram(scale) => {
            values.extend(Measure::QUANTILES.map(|(_, share)| measure.quantile(scale, share)))
        }
        single => return vec![(measure.value(single), data.unit)],
    }
    std::iter::once(count).chain(values.into_iter().map(|value| (value, data.unit))).collect()
}
