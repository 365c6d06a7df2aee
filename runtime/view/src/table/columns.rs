//! `table([@a, @b])`: aggregations with the same keys, side by side.

use std::io::{self, Write};

use jscript_plan::{Key, Number};
use rustc_hash::FxHashMap;

use super::grid::Grid;
use super::{csv_key, csv_number, left_out, push_row, top_of};
use crate::escape::{csv_text, one_line};
use crate::units::fmt_number;
use crate::{Aggregation, Options};

/// A column's heading is its aggregation's name, unless the options give one.
pub fn headings<'a>(columns: &[&'a Aggregation], options: &'a Options) -> Vec<&'a str> {
    let heading =
        |(at, it): (usize, &&'a Aggregation)| &**options.headings.get(at).unwrap_or(&it.name);
    columns.iter().enumerate().map(heading).collect()
}

/// In the order of the first column, and then of those that have other keys.
fn rows<'a>(columns: &[&'a Aggregation]) -> Vec<(&'a [Key], Vec<Option<Number>>)> {
    let (mut rows, mut places) = (Vec::new(), FxHashMap::default());
    for (at, column) in columns.iter().enumerate() {
        for row in column.rows() {
            let place = *places.entry(row.key).or_insert_with(|| {
                rows.push((row.key, vec![None; columns.len()]));
                rows.len() - 1
            });
            rows[place].1[at] = Some(row.measure.value(column.function));
        }
    }
    rows
}

pub fn text(out: &mut dyn Write, columns: &[&Aggregation], options: &Options) -> io::Result<()> {
    writeln!(out, "{}", one_line(&options.title_for(columns[0])))?;
    let rows = rows(columns);
    if rows.is_empty() {
        return writeln!(out, "  (no events)");
    }
    let mut grid = Grid::new(columns.len());
    let keys = columns[0].keys.iter().map(String::as_str);
    grid.push(headings(columns, options).into_iter().chain(keys));
    for (key, numbers) in rows.iter().take(options.limit.unwrap_or(usize::MAX)) {
        let cell = |(number, column): (&Option<Number>, &&Aggregation)| {
            number.map_or("-".into(), |number| fmt_number(number, column.unit))
        };
        push_row(&mut grid, numbers.iter().zip(columns).map(cell).collect(), key);
    }
    grid.write(out)?;
    left_out(out, rows.len(), options)
}

/// Returns a remark if rows were left out.
pub fn csv(
    out: &mut dyn Write,
    columns: &[&Aggregation],
    options: &Options,
) -> io::Result<Option<String>> {
    let (mut writer, rows) = (csv::Writer::from_writer(Vec::new()), rows(columns));
    let keys = columns[0].keys.iter().map(String::as_str);
    writer.write_record(keys.chain(headings(columns, options)).map(csv_text))?;
    for (key, numbers) in rows.iter().take(options.limit.unwrap_or(usize::MAX)) {
        let numbers = numbers.iter().map(|number| number.map(csv_number).unwrap_or_default());
        writer.write_record(key.iter().map(csv_key).chain(numbers))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)?;
    Ok(top_of(rows.len(), options))
}
