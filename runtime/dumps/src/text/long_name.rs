//! A thread's name may hold line ends, as one made from an SQL statement does. Its header then
//! takes several lines.

use super::header::{self, Header};
use crate::log::without_words;

/// A quote that is not closed within so many bytes opened no name.
const LONGEST: usize = 64 << 10;

#[derive(Default)]
pub struct LongName {
    /// The lines from one with an unclosed quote on; empty if there is none.
    text: String,
    /// How many words of a log stand before the first.
    prefix: usize,
}

impl LongName {
    /// Gives the header that this line completes. `alone` is what the line seems to be by itself.
    pub fn add(&mut self, line: &str, alone: Option<&Header>) -> Option<Header> {
        let is_unbalanced = memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1;
        let stands_alone = alone.is_some_and(|it| !it.doubtful && it.prefix == self.prefix);
        if !self.text.is_empty() && self.text.len() < LONGEST && !stands_alone {
            let words_before_quote = words_before_quote(line).unwrap_or(usize::MAX);
            // Some logs put their prefix only before a message's first line.
            let prefix = if words_before_quote < self.prefix { 0 } else { self.prefix };
            self.text.push('\n');
            self.text += &String::from_utf8_lossy(without_words(line.as_bytes(), prefix));
            let joined = is_unbalanced.then(|| header::parse(&self.text)).flatten();
            if let Some(header) = joined.filter(|header| !header.doubtful) {
                return Some(header);
            }
        }
        if is_unbalanced {
            self.text = line.into();
            self.prefix = header::prefix_of(line.split('"').next().unwrap_or_default());
        }
        None
    }

    pub fn add_blank_line(&mut self) {
        if (1..LONGEST).contains(&self.text.len()) {
            self.text.push('\n');
        }
    }

    pub fn forget(&mut self) {
        self.text.clear();
    }
}

fn words_before_quote(line: &str) -> Option<usize> {
    Some(line.split_once('"')?.0.split_ascii_whitespace().count())
}
