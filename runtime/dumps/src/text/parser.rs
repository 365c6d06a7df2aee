//! The lines of one process, in order.

use super::header::{self, Dialect, Header};
use super::long_name::LongName;
use super::open_dump::OpenDump;
use super::open_thread::OpenThread;
use super::stack;
use crate::dump::find_time;
use crate::findings::{Findings, Item};

const BANNERS: [&str; 4] = ["Full thread dump", "FULL THREAD DUMP", "Attaching to ", "1TISIGINFO"];
const CLOSINGS: [&str; 4] = ["JNI global ref", "END OF THREAD DUMP", "<EndOfDump>", "0SECTION"];

#[derive(Default)]
pub struct Parser {
    /// How many dumps and threads it has seen begin, or seem to.
    pub beginnings: u64,
    dump: OpenDump,
    thread: Option<OpenThread>,
    /// A line that held only a name. It is a header if a state or a frame comes next.
    candidate: Option<Header>,
    long_name: LongName,
    lines: u64,
    /// The last time seen outside a thread, and its line.
    time: Option<(String, u64)>,
}

impl Parser {
    pub fn read_line(&mut self, line: &[u8], ended: bool, findings: &mut Findings) {
        self.lines += 1;
        let line = line.trim_ascii();
        if let Some(header) = self.candidate.take_if(|_| !line.is_empty())
            && header.is_borne_out_by(line)
        {
            self.start_thread(header, findings);
        }
        if line.is_empty() {
            self.long_name.add_blank_line();
            return self.thread.iter_mut().for_each(|thread| thread.add_blank_line(ended));
        }
        if let Some(thread) = &mut self.thread
            && let Some(method) = stack::method(line, &thread.header)
        {
            self.long_name.forget();
            return thread.add_frame(method, line, &mut findings.names);
        }
        let line = String::from_utf8_lossy(line);
        let alone = header::parse(&line);
        match self.long_name.add(&line, alone.as_ref()).or(alone) {
            Some(header) if !header.doubtful => return self.start_thread(header, findings),
            doubtful => {
                self.beginnings += u64::from(doubtful.as_ref().is_some_and(|it| !it.is_prefixed()));
                self.candidate = doubtful;
            }
        }
        let has_frames = self.thread.as_ref().is_none_or(OpenThread::has_frames);
        if ended && header::is_remains(&line, has_frames) {
            // What follows is another thread's.
            self.end_thread(findings);
            return findings.count_unread(findings.line, &line);
        }
        if self.thread.as_mut().is_some_and(|thread| thread.add_detail(&line)) {
            return;
        }
        if !self.read_landmark(&line, findings)
            && let Some(thread) = &mut self.thread
        {
            self.dump.broken_line = !ended && thread.may_go_on();
            if ended {
                thread.add_foreign_line(&line, findings);
            }
        }
    }

    /// Takes a line that is about the dump as a whole.
    fn read_landmark(&mut self, line: &str, findings: &mut Findings) -> bool {
        // A javacore has this banner in its middle.
        if BANNERS.iter().any(|it| line.contains(it)) && !line.contains("2XMFULLTHDDUMP") {
            self.end_dump(findings);
            self.beginnings += 1;
            // A debugger writes HotSpot's headers too, but nothing to close a dump.
            self.dump.has_banner = !line.contains("Attaching to ");
            self.dump.time = self.time_within(2).or_else(|| find_time(line));
        } else if CLOSINGS.iter().any(|closing| line.contains(closing)) {
            self.end_thread(findings);
            self.dump.close();
        } else if self.dump.read_deadlock_report(line) {
            self.end_thread(findings);
        } else {
            if let Some(time) = find_time(line) {
                if line.contains("1TIDATETIME") {
                    self.dump.time = Some(time.clone());
                }
                self.time = Some((time, self.lines));
            }
            return false;
        }
        self.long_name.forget();
        true
    }

    fn time_within(&self, lines: u64) -> Option<String> {
        self.time.clone().filter(|(_, at)| self.lines - at <= lines).map(|(time, _)| time)
    }

    fn start_thread(&mut self, header: Header, findings: &mut Findings) {
        self.end_thread(findings);
        if self.dump.cannot_hold(&header) {
            self.end_dump(findings);
        }
        if header.dialect == Dialect::DumpToFile && self.dump.time.is_none() {
            self.dump.time = self.time_within(3);
        }
        self.beginnings += 1;
        self.long_name.forget();
        self.dump.note_header(&header, findings.line);
        self.thread = Some(OpenThread::new(header));
    }

    fn end_thread(&mut self, findings: &mut Findings) {
        if let Some(thread) = self.thread.take() {
            self.dump.add(thread.finish(findings));
        }
    }

    /// Where the dump under way began; 0 if there is none.
    pub fn first_line(&self) -> u64 {
        self.dump.first_line
    }

    pub fn end_closed_dump(&mut self, findings: &mut Findings) {
        if self.dump.is_closed && self.thread.is_none() {
            self.end_dump(findings);
        }
    }

    pub fn end_dump(&mut self, findings: &mut Findings) {
        if self.dump.is_cut_short() {
            let lost = self.thread.take_if(|thread| !thread.is_whole());
            findings.warn(self.dump.warning(lost.map(|it| it.header.entry.thread.name)));
        }
        self.end_thread(findings);
        findings.ready.extend(std::mem::take(&mut self.dump).finish().map(Item::Dump));
    }
}
