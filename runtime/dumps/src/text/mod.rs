//! Dumps as text. One parser reads every dialect, by what each line looks like, and passes over
//! the lines of a log around and among them.

mod detail;
mod header;
mod open_dump;
mod stack;

use std::collections::VecDeque;

use memchr::memmem;

use crate::Item;
use crate::dump::find_time;
use crate::frame::{Names, Slash};
use detail::Detail;
use header::{Dialect, Header};
use open_dump::OpenDump;

const BANNERS: [&str; 4] = ["Full thread dump", "FULL THREAD DUMP", "Attaching to ", "1TISIGINFO"];
const CLOSINGS: [&str; 4] = ["JNI global ref", "END OF THREAD DUMP", "<EndOfDump>", "0SECTION"];

#[derive(Default)]
pub struct Parser {
    dump: OpenDump,
    thread: Option<OpenThread>,
    /// A line that ended in a quoted name. It is a header if a state or a frame comes next.
    candidate: Option<Header>,
    line_number: u64,
    /// The last time seen outside a thread, and its line.
    time: Option<(String, u64)>,
}

struct OpenThread {
    header: Header,
    /// How many of its frames are a carrier's, once those of a virtual thread follow.
    carrier_frames: usize,
    /// What has come since its last own line.
    blank_line: bool,
    foreign_line: bool,
    stack_ended: bool,
}

impl Parser {
    pub fn read_line(
        &mut self,
        line: &[u8],
        ended: bool,
        names: &mut Names,
        out: &mut VecDeque<Item>,
    ) {
        self.line_number += 1;
        let line = trim(line);
        if let Some(header) = self.candidate.take_if(|_| !line.is_empty())
            && (memmem::find(line, b"Thread.State: ").is_some()
                || !header.prefixed && line.starts_with(b"at "))
        {
            self.start_thread(header, out);
        }
        if let Some(thread) = &mut self.thread {
            if line.is_empty() {
                thread.blank_line |= ended;
                return;
            }
            if let Some(method) = stack::method(line, &thread.header) {
                return thread.add_frame(method, names);
            }
        }
        let line = String::from_utf8_lossy(line);
        match header::parse(&line) {
            Some(header) if !header.doubtful => return self.start_thread(header, out),
            doubtful => self.candidate = doubtful,
        }
        if self.thread.as_mut().is_some_and(|thread| thread.add_detail(&line)) {
            return;
        }
        if !self.read_landmark(&line, out)
            && let Some(thread) = &mut self.thread
        {
            // An exception in the log brings frames of its own.
            thread.stack_ended |= names_throwable(&line);
            thread.foreign_line |= ended;
            self.dump.broken_line = !ended && (thread.header.prefixed || !thread.blank_line);
        }
    }

    /// Takes a line that is about the dump as a whole.
    fn read_landmark(&mut self, line: &str, out: &mut VecDeque<Item>) -> bool {
        // A javacore has this banner in its middle.
        if BANNERS.iter().any(|it| line.contains(it)) && !line.contains("2XMFULLTHDDUMP") {
            self.end_dump(out);
            // A debugger writes HotSpot's headers too, but nothing to close a dump.
            self.dump.has_banner = !line.contains("Attaching to ");
            self.dump.time = self.time_within(2).or_else(|| find_time(line));
        } else if CLOSINGS.iter().any(|closing| line.contains(closing)) {
            self.end_thread();
            self.dump.close();
        } else if self.dump.read_deadlock_report(line) {
            self.end_thread();
        } else {
            if let Some(time) = find_time(line) {
                if line.contains("1TIDATETIME") {
                    self.dump.time = Some(time.clone());
                }
                self.time = Some((time, self.line_number));
            }
            return false;
        }
        true
    }

    fn time_within(&self, lines: u64) -> Option<String> {
        self.time.clone().filter(|(_, at)| self.line_number - at <= lines).map(|(time, _)| time)
    }

    fn start_thread(&mut self, header: Header, out: &mut VecDeque<Item>) {
        self.end_thread();
        if self.dump.cannot_hold(&header) {
            self.end_dump(out);
        }
        if header.dialect == Dialect::DumpToFile && self.dump.time.is_none() {
            self.dump.time = self.time_within(3);
        }
        self.dump.note_header(&header, self.line_number);
        self.thread = Some(OpenThread {
            header,
            carrier_frames: 0,
            blank_line: false,
            foreign_line: false,
            stack_ended: false,
        });
    }

    fn end_thread(&mut self) {
        if let Some(mut thread) = self.thread.take() {
            thread.header.entry.thread.frames.rotate_left(thread.carrier_frames);
            self.dump.add(thread.header);
        }
    }

    pub fn end_dump(&mut self, out: &mut VecDeque<Item>) {
        if self.dump.is_cut_short() {
            let lost = self.thread.take_if(|thread| !thread.is_whole());
            out.push_back(self.dump.warning(lost.map(|it| it.header.entry.thread.name)));
        }
        self.end_thread();
        out.extend(std::mem::take(&mut self.dump).finish().map(Item::Dump));
    }
}

impl OpenThread {
    fn add_frame(&mut self, method: &[u8], names: &mut Names) {
        let header = &mut self.header;
        // Either kind of line alone may be a stray. Both mean that the dump has moved on.
        self.stack_ended |= self.blank_line && self.foreign_line;
        if self.stack_ended {
            return;
        }
        let slash = match header.dialect {
            Dialect::Javacore | Dialect::JRockit => Slash::SeparatesPackages,
            _ => Slash::EndsModule,
        };
        header.entry.thread.frames.push(names.of(method, slash));
        (self.blank_line, self.foreign_line) = (false, false);
    }

    fn add_detail(&mut self, line: &str) -> bool {
        let entry = &mut self.header.entry;
        match detail::read(line, entry, self.stack_ended) {
            None => return false,
            Some(Detail::Noted) => {}
            Some(Detail::EndOfStack) => self.stack_ended = true,
            Some(Detail::Mounted) => {
                self.carrier_frames = entry.thread.frames.len();
                entry.thread.state.get_or_insert(crate::State::Runnable);
            }
        }
        (self.blank_line, self.foreign_line) = (false, false);
        true
    }

    /// Whether its stack is known to be all there.
    fn is_whole(&self) -> bool {
        self.stack_ended || self.blank_line || self.header.prefixed && self.foreign_line
    }
}

/// Also takes off the no-break spaces that a web page indents with.
fn trim(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.trim_ascii_start().strip_prefix("\u{a0}".as_bytes()) {
        line = rest;
    }
    line.trim_ascii()
}

fn names_throwable(line: &str) -> bool {
    let throwable = |word: &str| {
        word.contains('.') && ["Exception", "Error", "Throwable"].iter().any(|it| word.contains(it))
    };
    line.contains("Caused by: ") || line.split([' ', ':']).any(throwable)
}
