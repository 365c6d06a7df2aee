//! Lines of any length and with any ending, in bounded memory.

use std::io::{self, Read};

use crate::decode::Input;

const FIRST_CAPACITY: usize = 256 << 10;
/// One line of a JSON log may hold a whole dump. A longer one comes in pieces.
pub const LONGEST_LINE: usize = 64 << 20;

pub struct Lines<'a> {
    input: Input<'a>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    exhausted: bool,
    /// The last line ended in a carriage return, so a line feed may still belong to it.
    after_return: bool,
    /// What ended the input early.
    pub error: Option<io::Error>,
}

pub struct Line<'a> {
    pub text: &'a [u8],
    /// False for a last line that the input ends in.
    pub ended: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let buffer = vec![0; FIRST_CAPACITY];
        Lines {
            input,
            buffer,
            start: 0,
            end: 0,
            exhausted: false,
            after_return: false,
            error: None,
        }
    }

    pub fn next_line(&mut self) -> Option<Line<'_>> {
        self.finish_line_ending();
        let mut searched = 0;
        let (length, ending) = loop {
            let unread = &self.buffer[self.start..self.end];
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &unread[searched..]) {
                self.after_return = unread[searched + at] == b'\r';
                break (searched + at, 1);
            }
            searched = unread.len();
            if !self.read_more() {
                break (searched, 0);
            }
        };
        let text = &self.buffer[self.start..self.start + length];
        self.start += length + ending;
        (length + ending > 0).then_some(Line { text, ended: ending > 0 || !self.exhausted })
    }

    /// What comes next: at least `wanted` bytes, if there are so many.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        self.finish_line_ending();
        while self.end - self.start < wanted && self.read_more() {}
        &self.buffer[self.start..self.end]
    }

    /// As [`Self::peek`], but it waits for no more than the end of the line.
    pub fn peek_line(&mut self, wanted: usize) -> &[u8] {
        let mut searched = 0;
        let length = loop {
            let ahead = self.peek(searched + 1);
            let ahead = &ahead[..ahead.len().min(wanted)];
            match memchr::memchr2(b'\n', b'\r', ahead) {
                None if ahead.len() > searched && ahead.len() < wanted => searched = ahead.len(),
                end => break end.unwrap_or(ahead.len()),
            }
        };
        &self.buffer[self.start..][..length]
    }

    /// Reads what comes next without using it up.
    pub fn ahead(&mut self) -> Ahead<'_, 'a> {
        Ahead { lines: self, at: 0 }
    }

    pub fn skip(&mut self, peeked: usize) {
        self.start += peeked;
    }

    fn finish_line_ending(&mut self) {
        if std::mem::take(&mut self.after_return) && self.peek(1).first() == Some(&b'\n') {
            self.start += 1;
        }
    }

    fn read_more(&mut self) -> bool {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(LONGEST_LINE.min(2 * self.end), 0);
        }
        while !self.exhausted && self.end < self.buffer.len() {
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => {
                    self.end += count;
                    return true;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.error, self.exhausted) = (Some(error), true),
            }
        }
        false
    }
}

/// For a JSON document among the lines.
impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.peek(1).read(buffer)?;
        self.skip(count);
        Ok(count)
    }
}

pub struct Ahead<'l, 'a> {
    lines: &'l mut Lines<'a>,
    at: usize,
}

impl Read for Ahead<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.lines.peek(self.at + 1)[self.at..]).read(buffer)?;
        self.at += count;
        Ok(count)
    }
}
