//! Leads from Rhai's positions in generated code back to the user's text.
//!
//! Each piece of code gets lines of its own, so a position alone tells which piece it is in.

use rhai::Position;

use crate::diagnostic::Diagnostic;
use crate::source::Span;

/// Rhai counts lines and columns in 16 bits.
const MAX_LINES: usize = u16::MAX as usize;
const LINE_WIDTH: usize = 30_000;
const MAX_PIECES: usize = 5000;

#[derive(Default)]
pub struct SourceMap {
    /// Where each token starts, in order: the line from 0 and the column from 0.
    marks: Vec<((usize, usize), Span)>,
    lines: usize,
    pieces: usize,
}

/// Generated Rhai, with the origin of each token.
#[derive(Default)]
pub struct Writer {
    text: String,
    marks: Vec<((usize, usize), Span)>,
    line: usize,
    column: usize,
    /// Where the last token ended, if it was copied as it stood.
    copied_up_to: Option<usize>,
}

impl Writer {
    /// Writes a token of the user's, as close to the last as it stood: `-1` is not `- 1`.
    pub fn copy(&mut self, text: &str, span: Span) {
        if self.copied_up_to != Some(span.start) {
            self.separate();
        }
        self.append(text, span);
        self.copied_up_to = Some(span.end);
    }

    /// Writes what stands for the user's text at `span`.
    pub fn replace(&mut self, text: &str, span: Span) {
        self.separate();
        self.append(text, span);
        self.copied_up_to = None;
    }

    fn separate(&mut self) {
        self.advance(if self.column > LINE_WIDTH { "\n" } else { " " });
    }

    fn append(&mut self, text: &str, span: Span) {
        self.marks.push(((self.line, self.column), span));
        self.advance(text);
    }

    fn advance(&mut self, text: &str) {
        self.text.push_str(text);
        for letter in text.chars() {
            (self.line, self.column) =
                if letter == '\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
        }
    }
}

impl SourceMap {
    /// Returns the text for Rhai to parse.
    pub fn add(&mut self, writer: Writer, span: Span) -> Result<String, Diagnostic> {
        let first = self.lines;
        self.lines += writer.line + 1;
        self.pieces += 1;
        if self.lines >= MAX_LINES || self.pieces > MAX_PIECES {
            return Err(Diagnostic::at(span, "the script is too long, from here on"));
        }
        let marks = writer.marks.into_iter();
        self.marks.extend(marks.map(|((line, column), span)| ((first + line, column), span)));
        Ok("\n".repeat(first) + writer.text.as_str())
    }

    pub fn span(&self, position: Position) -> Option<Span> {
        let at = (position.line()? - 1, position.position().unwrap_or(1) - 1);
        let after = self.marks.partition_point(|(start, _)| *start <= at);
        Some(self.marks[after.checked_sub(1)?].1)
    }
}
