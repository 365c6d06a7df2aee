//! What the reading of one stream has found so far.

use std::collections::VecDeque;

use crate::Dump;
use crate::frame::Names;

/// So much of a line is quoted in a warning.
const QUOTED_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// It has at least one thread.
    Dump(Dump),
    /// Something was damaged or left out.
    Warning(String),
}

#[derive(Default)]
pub struct Findings {
    pub ready: VecDeque<Item>,
    pub names: Names,
    /// The number of the line being read.
    pub line: u64,
    /// How many lines were not understood, and the first of them.
    unread: Option<(u64, String)>,
}

impl Findings {
    pub fn warn(&mut self, text: String) {
        self.ready.push_back(Item::Warning(text));
    }

    /// Counts a line that looks like a dump's and was not understood.
    pub fn count_unread(&mut self, number: u64, line: &str) {
        let first =
            || format!("line {number}: {:?}", line.chars().take(QUOTED_CHARS).collect::<String>());
        self.unread.get_or_insert_with(|| (0, first())).0 += 1;
    }

    pub fn report_unread(&mut self) {
        match self.unread.take() {
            None => {}
            Some((1, first)) => {
                self.warn(format!("1 line in a dump was not understood; it is {first}"))
            }
            Some((count, first)) => self
                .warn(format!("{count} lines in dumps were not understood; the first is {first}")),
        }
    }
}
