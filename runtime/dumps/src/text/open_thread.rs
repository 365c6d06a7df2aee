//! A thread while its lines are being read, and which of the frames that follow are its own.

use std::sync::Arc;

use super::detail::{self, Detail};
use super::header::{Dialect, Header};
use crate::State;
use crate::findings::Findings;
use crate::frame::{Names, Slash};
use crate::log::without_words;

/// Next to nothing calls these.
const ROOTS: [&str; 3] = [
    "java.lang.Thread.run",
    "java.lang.VirtualThread.run",
    "java.util.concurrent.ForkJoinWorkerThread.run",
];

#[derive(Default)]
pub struct OpenThread {
    pub header: Header,
    /// How many of its frames are a carrier's, once those of a virtual thread follow.
    carrier_frames: usize,
    /// What has come since its last own line.
    blank_line: bool,
    foreign_line: bool,
    stack_ended: bool,
    /// Whether a blank line follows each of its lines, as after a wrong conversion of line ends.
    is_double_spaced: bool,
    blank_lines_in_a_row: usize,
    exception: Option<Exception>,
}

/// A line of the log that names an exception. The frames after it may be that exception's.
struct Exception {
    /// How many frames the thread had before it.
    frames: usize,
    /// Its number and text, if it is spelled as the first line of a stack trace.
    heading: Option<(u64, String)>,
}

impl OpenThread {
    pub fn new(header: Header) -> Self {
        OpenThread { header, ..OpenThread::default() }
    }

    fn frames(&mut self) -> &mut Vec<Arc<str>> {
        &mut self.header.entry.thread.frames
    }

    pub fn has_frames(&self) -> bool {
        !self.header.entry.thread.frames.is_empty()
    }

    pub fn add_blank_line(&mut self, ended: bool) {
        self.blank_lines_in_a_row += usize::from(ended);
        self.blank_line |= self.blank_lines_in_a_row > usize::from(self.is_double_spaced);
    }

    fn has_moved_on(&self) -> bool {
        // Either kind of line alone may be a stray.
        self.stack_ended || self.blank_line && self.foreign_line
    }

    fn note_own_line(&mut self) {
        // The first frame may stand apart in any case, as in IntelliJ's reports.
        self.is_double_spaced = self.blank_lines_in_a_row > 0 && self.has_frames();
        (self.blank_line, self.foreign_line, self.blank_lines_in_a_row) = (false, false, 0);
    }

    pub fn add_frame(&mut self, method: &[u8], line: &[u8], names: &mut Names) {
        self.stack_ended = self.has_moved_on();
        if self.stack_ended {
            return;
        }
        if self.exception_frames().last().is_some_and(|last| ROOTS.contains(&&**last)) {
            self.drop_exception();
        }
        let slash = match self.header.dialect {
            Dialect::Javacore | Dialect::JRockit => Slash::SeparatesPackages,
            _ => Slash::EndsModule,
        };
        self.note_own_line();
        self.frames().push(names.of(method, slash, line));
    }

    /// False if it is no line of a thread.
    pub fn add_detail(&mut self, line: &str) -> bool {
        match detail::read(line, &mut self.header, self.stack_ended) {
            None => return false,
            Some(Detail::Noted) => {}
            // An exception's frames have no locks.
            Some(Detail::Lock) if !self.exception_frames().is_empty() => {
                if self.exception_frames().last().is_some_and(|last| ROOTS.contains(&&**last)) {
                    self.drop_exception();
                }
                self.exception = None;
            }
            Some(Detail::Lock) => {}
            Some(Detail::EndOfStack) => self.stack_ended = true,
            Some(Detail::Truncated) => {
                self.header.entry.thread.is_truncated |= !self.has_moved_on();
                self.stack_ended = true;
            }
            Some(Detail::Mounted) => {
                self.exception = None;
                self.carrier_frames = self.frames().len();
                self.header.entry.thread.state.get_or_insert(State::Runnable);
            }
        }
        self.note_own_line();
        true
    }

    pub fn add_foreign_line(&mut self, line: &str, findings: &mut Findings) {
        let text = String::from_utf8_lossy(without_words(line.as_bytes(), self.header.prefix));
        if self.header.is_prefixed() && text.is_empty() && self.has_own_prefix(line) {
            return self.add_blank_line(true);
        }
        self.blank_lines_in_a_row = 0;
        if !self.has_moved_on() && detail::is_unknown(&text) {
            return findings.count_unread(findings.line, line);
        }
        self.foreign_line = true;
        let goes_on = line.contains("Caused by: ") || line.contains("Suppressed: ");
        let ends = line.contains("... ") && (line.contains(" more") || line.contains(" omitted"));
        if goes_on || ends {
            self.drop_exception();
        }
        let mut words = text.split(' ');
        let is_heading = goes_on
            || line.contains("Exception in thread \"")
            || is_throwable(text.split(':').next().unwrap_or_default());
        if is_heading || words.any(|word| is_throwable(word.trim_end_matches(':'))) {
            self.settle_exception(findings);
            let heading = is_heading.then(|| (findings.line, line.into()));
            self.exception = Some(Exception { frames: self.frames().len(), heading });
        }
    }

    fn has_own_prefix(&self, line: &str) -> bool {
        line.split_ascii_whitespace().count() == self.header.prefix
    }

    fn exception_frames(&self) -> &[Arc<str>] {
        let frames = &self.header.entry.thread.frames;
        &frames[self.exception.as_ref().map_or(frames.len(), |exception| exception.frames)..]
    }

    fn drop_exception(&mut self) {
        if let Some(exception) = self.exception.take() {
            self.frames().truncate(exception.frames);
        }
    }

    /// With no better evidence, the frames are the exception's if the thread's seemed complete.
    fn settle_exception(&mut self, findings: &mut Findings) {
        let is_followed = !self.exception_frames().is_empty();
        let Some(Exception { frames, heading }) = self.exception.take().filter(|_| is_followed)
        else {
            return;
        };
        let last = self.frames()[..frames].last().cloned().unwrap_or_default();
        let is_complete = ROOTS.contains(&&*last) || last.ends_with(".main");
        if is_complete || heading.is_some() && last.ends_with(".run") {
            self.frames().truncate(frames);
        }
        if let Some((number, line)) = heading.filter(|_| !is_complete) {
            findings.count_unread(number, &line);
        }
    }

    /// Whether a broken last line may have been one of its own.
    pub fn may_go_on(&self) -> bool {
        self.header.is_prefixed() || !self.blank_line
    }

    /// Whether its stack is known to be all there.
    pub fn is_whole(&self) -> bool {
        self.stack_ended || self.blank_line || self.header.is_prefixed() && self.foreign_line
    }

    pub fn finish(mut self, findings: &mut Findings) -> Header {
        self.settle_exception(findings);
        let carrier_frames = self.carrier_frames;
        self.frames().rotate_left(carrier_frames);
        self.header
    }
}

fn is_throwable(word: &str) -> bool {
    word.contains('.')
        && !word.contains(' ')
        && ["Exception", "Error", "Throwable"].iter().any(|ending| word.ends_with(ending))
}
