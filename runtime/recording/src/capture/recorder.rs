//! Takes events from the host's thread, which must get back to the rings at once.

use std::io;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use jscript_bus::control::Note;
use jscript_bus::recorded::Recorded;
use jscript_bus::{Bus, Corrupt, Decoder, Record, RecordHead};
use jscript_plan::Plan;

use super::chunks::Chunks;
use super::happening::{Happening, Message, Rare, What};
use super::plan::Capture;
use super::store::{Store, Window, Written};
use super::writing;
use crate::stored::about::{About, Tallies};

/// About a megabyte of events.
const BATCH_WORDS: usize = 1 << 17;
/// So many may wait for the disk. Then the rings fill, and the agent counts what it drops.
const BATCHES: usize = 512;

pub struct Recorder {
    capture: Capture,
    batch: Vec<Happening>,
    words: usize,
    latest: u64,
    /// The dropped events and the disarmed methods that the writer knows of.
    told: (u64, usize),
    sender: SyncSender<Message>,
    writer: JoinHandle<Written>,
}

impl Recorder {
    /// Leaves an existing file alone until there is something to put in its place.
    pub fn open(
        capture: Capture,
        path: &Path,
        window: Option<Window>,
        utc_offset: i32,
    ) -> io::Result<Self> {
        let (store, patterns) = (Store::open(path, window)?, capture.plan.patterns.clone());
        let root =
            capture.plan.contexts.first().map(|&id| patterns[id].clone()).unwrap_or_default();
        let follows = capture.plan.needs.stack.follows;
        let about = About { probes: capture.probes.clone(), root, follows, ..About::default() };
        let chunks = move || Chunks::new(about, patterns, utc_offset);
        let (sender, receiver) = sync_channel(BATCHES);
        let writer =
            std::thread::Builder::new().spawn(move || writing::run(receiver, store, chunks()))?;
        Ok(Recorder {
            capture,
            batch: Vec::new(),
            words: 0,
            latest: 0,
            told: (0, 0),
            sender,
            writer,
        })
    }

    /// What the agent is to run.
    pub fn plan(&self) -> &Plan {
        &self.capture.plan
    }

    pub fn begin(&self, pid: u32, began: SystemTime) {
        let began = began.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.send(Message::Began { pid, began: began.as_nanos() as u64 });
    }

    /// Gives the record's head as the script's own plan would have it, if it concerns the script.
    #[inline]
    pub fn take(
        &mut self,
        record: &Record,
        bus: Bus,
        decoder: &mut Decoder,
    ) -> Result<Option<RecordHead>, Corrupt> {
        let mut values = |words| {
            let mut values = Vec::new();
            decoder.values(bus, words, &mut values).map(|()| values)
        };
        let rare = |rare| What::Rare(Box::new(rare));
        let (time, what) = match record.head {
            RecordHead::Rule(code) => {
                match Recorded::decode(code, record.payload, self.capture.rules())? {
                    Recorded::Stamp(it) if it.is_exit => (it.time, What::Exit((it.site, it.depth))),
                    Recorded::Stamp(it) => (it.time, What::Entry((it.site, it.depth))),
                    Recorded::Values { rule, time, frame, words } => {
                        (time, rare(Rare::Values { probe: rule, frame, values: values(words)? }))
                    }
                    Recorded::Move(it) => (it.time, rare(Rare::Move(it))),
                    Recorded::ThreadName(words) => {
                        (0, rare(Rare::Named(values(words)?.pop().unwrap_or_default())))
                    }
                    Recorded::Other(rule) => return Ok(Some(RecordHead::Rule(rule))),
                }
            }
            RecordHead::ThreadEnded => (self.latest, rare(Rare::Gone)),
            other => return Ok(Some(other)),
        };
        self.latest = self.latest.max(time);
        self.batch.push(Happening { time, tid: record.tid, what });
        self.words += record.payload.len() + 3;
        if self.words >= BATCH_WORDS {
            self.pass_on();
        }
        Ok(Some(record.head).filter(|head| *head == RecordHead::ThreadEnded))
    }

    /// Gives the note back unless it is for the recording alone.
    pub fn note(&self, note: Note) -> Option<Note> {
        self.send(match note {
            Note::App(packages) => Message::App(packages),
            Note::Recorded(method) => Message::Method(method),
            Note::Source { class, file, methods } => Message::Source { class, file, methods },
            other => return Some(other),
        });
        None
    }

    /// To be called, often, after all records so far have been taken.
    pub fn settle(&mut self, dropped: u64, disarmed: &[String]) {
        if std::mem::replace(&mut self.told, (dropped, disarmed.len())) != self.told {
            self.send(Message::Tallies(Tallies {
                dropped,
                disarmed: disarmed.into(),
                ..Tallies::default()
            }));
        }
        self.pass_on();
        self.send(Message::Settled);
    }

    /// Whether nothing more can be written, as on a full disk.
    pub fn has_failed(&self) -> bool {
        self.writer.is_finished()
    }

    /// A recording with no events does not replace a file if `has_target_failed`.
    pub fn finish(
        mut self,
        tallies: Tallies,
        elapsed: Duration,
        has_target_failed: bool,
    ) -> Written {
        self.send(Message::Tallies(tallies));
        self.pass_on();
        self.send(Message::Ended(elapsed.as_nanos() as u64, has_target_failed));
        self.writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn pass_on(&mut self) {
        if std::mem::take(&mut self.words) > 0 {
            let next = Vec::with_capacity(self.batch.len());
            let batch = std::mem::replace(&mut self.batch, next);
            self.send(Message::Some(batch));
        }
    }

    fn send(&self, message: Message) {
        // If the writer has stopped, `finish` tells why.
        let _ = self.sender.send(message);
    }
}
