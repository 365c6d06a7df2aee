//! Pairs entries with exits, and makes chunks of which each can be read alone.

use jscript_bus::recorded::{Move, Step};
use jscript_jfr::{ChunkWriter, Encoder, Schema, Span};
use jscript_plan::Value;
use rustc_hash::FxHashMap;

use super::constants::{Constants, Stored};
use super::happening::{Frame, Happening, Rare, What};
use super::store::Piece;
use crate::stored::about::{About, Tallies};
use crate::stored::values::to_json;
use crate::stored::{
    self, CALL, CHECKSUM, CPU_CLOCK, EVENT, HAND_OFF, LOST_CALL, OPEN_CALL, RECORDING, STEPS,
    SUSPENDED_CALL, THREAD_GONE,
};

/// What an event takes in the file, about.
pub const ROW_BYTES: usize = 13;
/// The key of its text.
const FIRST_PROBE: u64 = STEPS.len() as u64 + 1;
/// A chunk after a lull starts at most this long before its first event.
const LEAD: u64 = 1_000_000_000;

/// An event of the next chunk. A call has its place from its entry, so a reader has little to sort.
struct Row {
    time: u64,
    /// Or a step's id.
    duration: u64,
    thread: u32,
    /// A call's site, an event's probe, or a step's level.
    subject: u32,
    /// Its place among the lists of values, from 1; or 0.
    values: u32,
    type_id: u8,
    /// Its place among [`STEPS`].
    step: u8,
}

#[derive(Default)]
struct Thread {
    tid: u64,
    key: u32,
    name: Option<String>,
    /// The number of the chunk that has it as a constant, from 1.
    listed_in: u64,
    /// The time of its last entry or exit.
    last: u64,
    /// With each one's row.
    open: Vec<(Frame, usize)>,
    /// For the entry or the exit that comes next.
    pending: Vec<(Frame, Stored)>,
    /// The suspended call whose exit comes next.
    finishing: Option<Move>,
}

pub struct Chunks {
    pub about: About,
    pub constants: Constants,
    schema: Schema,
    sequence: u64,
    /// Kept out of the map while its events come.
    current: Thread,
    others: FxHashMap<u64, Thread>,
    threads_seen: u32,
    rows: Vec<Row>,
    values: Vec<Vec<Stored>>,
    value_bytes: usize,
    /// The rows that the last chunk had too.
    carried: usize,
    /// The time of the first event since the last chunk.
    first: Option<u64>,
    calls: u64,
    events: u64,
    start: u64,
    latest: u64,
}

impl Chunks {
    pub fn new(about: About, patterns: Vec<Vec<String>>, utc_offset: i32) -> Self {
        let (current, others, rows, values) = Default::default();
        Chunks {
            constants: Constants::new(&about.probes, patterns),
            schema: stored::schema(utc_offset),
            about,
            sequence: 0,
            current,
            others,
            threads_seen: 0,
            rows,
            values,
            value_bytes: 0,
            carried: 0,
            first: None,
            calls: 0,
            events: 0,
            start: 0,
            latest: 0,
        }
    }

    pub fn has_news(&self) -> bool {
        self.first.is_some()
    }

    /// About how much is new.
    pub fn bytes(&self) -> usize {
        (self.rows.len() - self.carried) * ROW_BYTES + self.value_bytes
    }

    pub fn count(&mut self, tallies: Tallies) {
        if tallies != self.about.tallies {
            self.first.get_or_insert(self.latest);
        }
        self.about.tallies = tallies;
    }

    #[inline]
    pub fn add(&mut self, Happening { time, tid, what }: Happening) {
        if self.current.tid != tid {
            let next =
                self.others.remove(&tid).unwrap_or_else(|| Thread { tid, ..Thread::default() });
            let last = std::mem::replace(&mut self.current, next);
            self.others.insert(last.tid, last);
        }
        match what {
            What::Entry(frame) => {
                self.lose_from(frame.1, time);
                let time = self.step(time);
                let row = self.push(OPEN_CALL.id, time, frame.0);
                self.current.open.push((frame, row));
                self.attach_pending(frame, row);
            }
            What::Exit(frame) => {
                self.lose_from(frame.1.saturating_add(1), time);
                // Its entry may have been dropped.
                match self.current.open.pop_if(|(open, _)| *open == frame) {
                    Some((_, row)) => {
                        self.end(row, CALL.id, time);
                        self.attach_pending(frame, row);
                        self.calls += 1;
                    }
                    None => self.finish_suspended(frame, time),
                }
            }
            What::Rare(rare) => self.add_rare(time, *rare),
        }
    }

    #[cold]
    fn finish_suspended(&mut self, frame: Frame, time: u64) {
        if let Some(finish) = self.current.finishing.take()
            && let Some(row) = self.push_move(Move { time, ..finish })
        {
            self.attach_pending(frame, row);
            self.calls += 1;
        }
        self.current.pending.clear();
    }

    fn push_move(&mut self, Move { step, time, id, level, cpu, .. }: Move) -> Option<usize> {
        let (place, time) = (STEPS.iter().position(|(it, _)| *it == step)?, self.step(time));
        let row = self.push(HAND_OFF.id, time, level);
        (self.rows[row].duration, self.rows[row].step) = (id, place as u8);
        if cpu != 0 {
            let member = format!(r#""{CPU_CLOCK}":{}"#, cpu as i64);
            self.attach(row, vec![Stored { member, is_path: false, on_entry: false }]);
        }
        Some(row)
    }

    fn add_move(&mut self, it: Move) {
        self.lose_from(it.depth.saturating_add(1), it.time);
        match it.step {
            Step::Finish => self.current.finishing = Some(it),
            Step::Suspend => {
                let top = self.current.open.pop_if(|((_, depth), _)| *depth == it.depth);
                top.inspect(|&(_, row)| self.end(row, SUSPENDED_CALL.id, it.time));
            }
            _ => {
                self.current.finishing = None;
                self.push_move(it);
            }
        }
    }

    fn add_rare(&mut self, time: u64, rare: Rare) {
        match rare {
            Rare::Move(it) => self.add_move(it),
            Rare::Named(name) => self.current.name = name.as_text().map(String::from),
            Rare::Gone => {
                self.lose_from(0, time);
                let time = self.step(time);
                self.push(THREAD_GONE.id, time, 0);
                self.current = Thread { tid: self.current.tid, ..Thread::default() };
            }
            Rare::Values { probe, frame, values } => {
                let known = &self.about.probes[probe];
                let (is_on_calls, on_entry) = (known.is_on_calls(), known.name == "method-entry");
                let named = known.values.iter().zip(values).filter(|(_, it)| *it != Value::Unit);
                let stored = named.map(|(name, value)| Stored {
                    member: format!("{}:{}", serde_json::json!(name), to_json(&value)),
                    is_path: matches!(value, Value::Path(_)),
                    on_entry,
                });
                let stored: Vec<_> = stored.collect();
                if is_on_calls {
                    return self.current.pending.extend(stored.into_iter().map(|it| (frame, it)));
                }
                // It lies between its thread's entries and exits, unless another thread saw it.
                let time = if frame.1 > 0 { self.step(time) } else { time };
                self.note(time);
                let row = self.push(EVENT.id, time, probe as u32);
                self.attach(row, stored);
                self.events += 1;
            }
        }
    }

    /// A thread's times never tie, so they alone tell which call lies in which.
    #[inline]
    fn step(&mut self, time: u64) -> u64 {
        self.current.last = time.max(self.current.last.saturating_add(1));
        self.note(self.current.last);
        self.current.last
    }

    #[inline]
    fn note(&mut self, time: u64) {
        self.first.get_or_insert(time);
        self.latest = self.latest.max(time);
    }

    #[inline]
    fn push(&mut self, type_id: u64, time: u64, subject: u32) -> usize {
        let thread = &mut self.current;
        if thread.listed_in != self.sequence + 1 && thread.tid != 0 {
            if thread.key == 0 {
                self.threads_seen = self.threads_seen.wrapping_add(1).max(1);
                thread.key = self.threads_seen;
            }
            thread.listed_in = self.sequence + 1;
            self.constants.add_thread(thread.key, thread.tid, thread.name.as_deref());
        }
        let (thread, type_id) = (thread.key, type_id as u8);
        self.rows.push(Row { time, duration: 0, thread, subject, values: 0, type_id, step: 0 });
        self.rows.len() - 1
    }

    #[inline]
    fn end(&mut self, row: usize, type_id: u64, time: u64) {
        let (time, row) = (self.step(time), &mut self.rows[row]);
        (row.duration, row.type_id) = (time - row.time, type_id as u8);
    }

    /// Ends the calls at this depth and deeper, whose exits never came.
    #[inline]
    fn lose_from(&mut self, depth: u32, time: u64) {
        while let Some((_, row)) = self.current.open.pop_if(|((_, it), _)| *it >= depth) {
            self.end(row, LOST_CALL.id, time);
        }
    }

    #[inline]
    fn attach_pending(&mut self, frame: Frame, row: usize) {
        if !self.current.pending.is_empty() {
            let own = self.current.pending.drain(..).filter(|(it, _)| *it == frame);
            let own = own.map(|(_, value)| value).collect();
            self.attach(row, own);
        }
    }

    fn attach(&mut self, row: usize, values: Vec<Stored>) {
        self.value_bytes += values.iter().map(|it| it.member.len()).sum::<usize>();
        match &mut self.rows[row].values {
            place @ 0 => {
                self.values.push(values);
                *place = self.values.len() as u32;
            }
            place => self.values[*place as usize - 1].extend(values),
        }
    }

    /// The chunk lasts at least until `until`.
    pub fn cut(&mut self, until: u64) -> Piece {
        // Mission Control skips a chunk that starts when another does.
        let end = self.latest.max(until).max(self.start + 1);
        let start = self.first.take().unwrap_or(end).saturating_sub(LEAD).max(self.start);
        let mut body = Encoder(Vec::with_capacity(self.rows.len() * ROW_BYTES));
        for row in &self.rows {
            let values = row.values.checked_sub(1).map_or(&[][..], |at| &self.values[at as usize]);
            write_row(&mut body, row, values, end, &mut self.constants);
        }
        let about = &self.about;
        let mut writer = ChunkWriter::default();
        writer.events.event(RECORDING.id, |event| {
            let about = serde_json::to_string(about).expect("it holds only plain data");
            event.number(start).number(stored::VERSION).number(self.sequence).string(&*about);
        });
        let pools = self.constants.take(&mut writer.events, start);
        writer.events.0.append(&mut body.0);
        let span = Span {
            start: about.began.saturating_add(start),
            duration: end - start,
            start_ticks: start,
            ticks_per_second: 1_000_000_000,
        };
        let bytes =
            writer.finish(span, &self.schema, &pools.each_ref(), (CHECKSUM.id, crc32fast::hash));
        (self.sequence, self.start, self.latest) = (self.sequence + 1, end, end);
        self.carry_open_calls();
        let (calls, events) = (std::mem::take(&mut self.calls), std::mem::take(&mut self.events));
        Piece { bytes, span: start..end, calls, events }
    }

    /// The next chunk starts with the calls that are in progress.
    fn carry_open_calls(&mut self) {
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        self.others.retain(|_, thread| thread.name.is_some() || !thread.open.is_empty());
        let threads = self.others.values_mut().chain([&mut self.current]);
        for thread in threads.filter(|thread| !thread.open.is_empty()) {
            thread.listed_in = self.sequence + 1;
            self.constants.add_thread(thread.key, thread.tid, thread.name.as_deref());
            for (_, place) in &mut thread.open {
                let mut row = Row { ..self.rows[std::mem::replace(place, rows.len())] };
                if let Some(at) = row.values.checked_sub(1) {
                    values.push(std::mem::take(&mut self.values[at as usize]));
                    row.values = values.len() as u32;
                }
                rows.push(row);
            }
        }
        self.rows.clear();
        self.rows.append(&mut rows);
        (self.values, self.value_bytes, self.carried) = (values, 0, self.rows.len());
    }
}

#[inline]
fn write_row(out: &mut Encoder, row: &Row, values: &[Stored], end: u64, constants: &mut Constants) {
    let type_id = u64::from(row.type_id);
    out.event(type_id, |event| {
        event.number(row.time);
        if type_id == THREAD_GONE.id {
            event.number(row.thread.into());
            return;
        } else if type_id == EVENT.id {
            event.number(row.thread.into()).number(u64::from(row.subject) + FIRST_PROBE);
        } else if type_id == HAND_OFF.id {
            event.number(row.thread.into()).number(u64::from(row.step) + 1);
            event.number(row.duration).number(row.subject.into());
        } else {
            event.number(if type_id == OPEN_CALL.id { end - row.time } else { row.duration });
            event.number(row.thread.into()).number(constants.method_key(row.subject));
        }
        constants.value_keys(values).into_iter().for_each(|key| _ = event.number(key));
    });
}
