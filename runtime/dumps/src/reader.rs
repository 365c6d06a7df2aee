//! The dumps in one stream of bytes.

use std::collections::VecDeque;
use std::io::{self, Read};

use serde::Deserialize;

use crate::frame::Names;
use crate::lines::Lines;
use crate::prefixed::{LONGEST_PREFIX, Unprefixed, words_before_json};
use crate::text::Parser;
use crate::{Dump, decode, json};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// It has at least one thread.
    Dump(Dump),
    /// Something was damaged or left out.
    Warning(String),
}

pub struct Reader<'a> {
    lines: Lines<'a>,
    parser: Parser,
    names: Names,
    ready: VecDeque<Item>,
    finished: bool,
}

/// How Docker stores each line of a container's output.
#[derive(Deserialize)]
struct DockerLine {
    log: String,
}

impl<'a> Reader<'a> {
    pub fn new(input: impl Read + Send + 'a) -> io::Result<Self> {
        Ok(Reader {
            lines: Lines::new(decode::decode(Box::new(input))?),
            parser: Parser::default(),
            names: Names::default(),
            ready: VecDeque::new(),
            finished: false,
        })
    }

    fn step(&mut self) {
        if let Some(words) = self.json_prefix() {
            self.parser.end_dump(&mut self.ready);
            let (dump, error) =
                json::read(Unprefixed::new(&mut self.lines, words), &mut self.names);
            self.ready.extend((!dump.threads.is_empty()).then_some(Item::Dump(dump)));
            self.ready.extend(error.map(|error| {
                Item::Warning(format!(
                    "a JSON dump is damaged ({error}); the threads before that were read"
                ))
            }));
        } else if let Some(line) = self.lines.next_line() {
            let docker =
                line.text.starts_with(br#"{"log":"#).then(|| serde_json::from_slice(line.text));
            let text = match &docker {
                Some(Ok(DockerLine { log })) => log.as_bytes(),
                _ => line.text,
            };
            self.parser.read_line(text, line.ended, &mut self.names, &mut self.ready);
        } else {
            self.finished = true;
            self.parser.end_dump(&mut self.ready);
            self.ready.extend(self.lines.error.take().map(|error| {
                Item::Warning(format!(
                    "cannot be read to its end ({error}); what came before was read"
                ))
            }));
        }
    }

    /// If a JSON dump begins on the next line, how many words of a log stand before it.
    fn json_prefix(&mut self) -> Option<usize> {
        if self.lines.peek(1).starts_with(&BYTE_ORDER_MARK[..1])
            && self.lines.peek(BYTE_ORDER_MARK.len()).starts_with(BYTE_ORDER_MARK)
        {
            self.lines.skip(BYTE_ORDER_MARK.len());
        }
        let words = words_before_json(self.lines.peek_line(LONGEST_PREFIX))?;
        json::begins_dump(Unprefixed::new(self.lines.ahead(), words)).then_some(words)
    }
}

impl Iterator for Reader<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while self.ready.is_empty() && !self.finished {
            self.step();
        }
        self.ready.pop_front()
    }
}
