//! The dumps in one stream of bytes.

use std::io::{self, Read};

use crate::findings::{Findings, Item};
use crate::lines::{LONGEST_LINE, Lines};
use crate::log::prefixed::{Unprefixed, words_before_json};
use crate::log::{LONGEST_PREFIX, origin, plain, record};
use crate::text::Parsers;
use crate::{decode, json};

/// Files that are joined keep theirs.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Docker stores a longer line in pieces of this many bytes.
const DOCKER_PIECE: usize = 16 << 10;

pub struct Reader<'a> {
    lines: Lines<'a>,
    state: State,
    finished: bool,
}

#[derive(Default)]
struct State {
    parsers: Parsers,
    findings: Findings,
    /// The pieces so far of a long message.
    pieces: String,
    /// Whether the log spreads each record over many lines.
    is_indented: bool,
}

impl<'a> Reader<'a> {
    pub fn new(input: impl Read + Send + 'a) -> io::Result<Self> {
        let lines = Lines::new(decode::decode(Box::new(input))?);
        Ok(Reader { lines, state: State::default(), finished: false })
    }

    fn step(&mut self) {
        if let Some(words) = self.json_prefix() {
            self.state.read_json(Unprefixed::new(&mut self.lines, words));
        } else if let Some(line) = self.lines.next_line() {
            self.state.findings.line += 1;
            self.state.read_line(b"", line.text, line.ended);
        } else {
            self.finished = true;
            let State { parsers, findings, .. } = &mut self.state;
            parsers.end_dumps(findings);
            findings.report_unread();
            if let Some(error) = self.lines.error.take() {
                findings.warn(format!(
                    "cannot be read to its end ({error}); what came before was read"
                ));
            }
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

impl State {
    /// Unwraps it as far as it goes: a container's log may hold the program's own JSON log.
    fn read_line(&mut self, outer_origin: &[u8], line: &[u8], ended: bool) {
        let line = plain(line);
        let (origin, line) = origin::split(&line).unwrap_or((b"", &line));
        let Some(record) = record::parse(line) else {
            if self.is_indented && record::is_syntax(line) {
                return;
            }
            let origin = [outer_origin, origin].concat();
            return self.parsers.read_line(&origin, line, ended, &mut self.findings);
        };
        let origin = [outer_origin, origin, &record.origin].concat();
        self.is_indented |= line.trim_ascii_start().starts_with(b"\"");
        let is_dockers = line.starts_with(br#"{"log":"#);
        for message in record.messages {
            let goes_on = is_dockers && message.len() >= DOCKER_PIECE && !message.ends_with('\n');
            let message = std::mem::take(&mut self.pieces) + &message;
            if goes_on && message.len() < LONGEST_LINE {
                self.pieces = message;
                continue;
            }
            self.read_message(&origin, message.strip_suffix('\n').unwrap_or(&message).as_bytes());
        }
    }

    fn read_message(&mut self, origin: &[u8], mut rest: &[u8]) {
        loop {
            let end = memchr::memchr(b'\n', rest);
            let line = &rest[..end.unwrap_or(rest.len())];
            let words = words_before_json(&line[..line.len().min(LONGEST_PREFIX)]);
            match words.filter(|&words| json::begins_dump(Unprefixed::new(rest, words))) {
                Some(words) => self.read_json(Unprefixed::new(&mut rest, words)),
                None => {
                    self.read_line(origin, line, true);
                    let Some(end) = end else { return };
                    rest = &rest[end + 1..];
                }
            }
        }
    }

    fn read_json(&mut self, input: impl Read) {
        self.parsers.end_dumps(&mut self.findings);
        let (dump, error) = json::read(input, &mut self.findings.names);
        self.findings.ready.extend((!dump.threads.is_empty()).then_some(Item::Dump(dump)));
        if let Some(error) = error {
            self.findings.warn(format!(
                "a JSON dump is damaged ({error}); the threads before that were read"
            ));
        }
    }
}

impl Iterator for Reader<'_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while self.state.findings.ready.is_empty() && !self.finished {
            self.step();
        }
        let mut item = self.state.findings.ready.pop_front()?;
        if let Item::Dump(dump) = &mut item {
            dump.files = std::mem::take(&mut self.state.findings.names.files);
        }
        Some(item)
    }
}
