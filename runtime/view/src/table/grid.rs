//! Cells of text in aligned columns.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::escape::one_line;

/// A longer cell sticks out, rather than widen its column for every row.
const WIDEST_COLUMN: usize = 72;

pub struct Grid {
    /// So many columns hold numbers and are aligned to the right. They come first.
    numeric: usize,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(numeric: usize) -> Self {
        Grid { numeric, rows: Vec::new() }
    }

    pub fn push<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.rows.push(cells.into_iter().map(|cell| one_line(cell.as_ref()).into()).collect());
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().min(WIDEST_COLUMN).max(*width);
            }
        }
        for row in &self.rows {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                let parts = if column < self.numeric { [&padding, cell] } else { [cell, &padding] };
                line.extend(["  ", parts[0], parts[1]]);
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
