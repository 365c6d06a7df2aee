//! Dumps as text. One parser reads every dialect, by what each line looks like, and passes over
//! the lines of a log around and among them.

mod detail;
mod header;
mod long_name;
mod open_dump;
mod open_thread;
mod parser;
mod stack;

use crate::findings::Findings;
use parser::Parser;

/// Past this many writers, those with no dump under way are forgotten.
const MOST_ORIGINS: usize = 256;

/// A parser for each process whose lines a log has merged.
pub struct Parsers {
    by_origin: Vec<(Vec<u8>, Parser)>,
    /// The one that began a dump or a thread last. It gets the lines that name no writer, since many logs
    /// name it only on the first line of a message.
    current: usize,
}

impl Default for Parsers {
    fn default() -> Self {
        Parsers { by_origin: vec![Default::default()], current: 0 }
    }
}

impl Parsers {
    pub fn read_line(&mut self, origin: &[u8], line: &[u8], ended: bool, findings: &mut Findings) {
        let index = if origin.is_empty() { self.current } else { self.index_of(origin, findings) };
        let parser = &mut self.by_origin[index].1;
        let beginnings = parser.beginnings;
        parser.read_line(line, ended, findings);
        if parser.beginnings != beginnings && index != self.current {
            // The dumps then come in the order in which they were taken.
            self.by_origin[self.current].1.end_closed_dump(findings);
            self.current = index;
        }
    }

    fn index_of(&mut self, origin: &[u8], findings: &mut Findings) -> usize {
        if let Some(index) = self.by_origin.iter().position(|(known, _)| known == origin) {
            return index;
        }
        let fresh = (origin.to_vec(), Parser::default());
        if self.by_origin.len() < MOST_ORIGINS {
            self.by_origin.push(fresh);
            return self.by_origin.len() - 1;
        }
        let others = (0..MOST_ORIGINS).filter(|&index| index != self.current);
        let index = others.min_by_key(|&index| self.by_origin[index].1.first_line()).unwrap_or(0);
        std::mem::replace(&mut self.by_origin[index], fresh).1.end_dump(findings);
        index
    }

    pub fn end_dumps(&mut self, findings: &mut Findings) {
        let mut parsers: Vec<_> = self.by_origin.iter_mut().map(|(_, parser)| parser).collect();
        parsers.sort_by_key(|parser| parser.first_line());
        parsers.into_iter().for_each(|parser| parser.end_dump(findings));
    }
}
