//! Moves events and rows from a trace's shared memory to the executor.

mod interleave;

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::{
    Bus, Corrupt, CounterReader, Decoder, EventReader, Mapping, RINGS, Record, RecordHead, Ring,
    Row, Tally, read_chunk,
};
use jscript_exec::{Event, Executor};
use jscript_plan::{Key, Plan, Value};
use jscript_recording::Recorder;

use super::kept::Kept;

use crate::source::kernel::{self, Kernel};
use interleave::Progress;

/// Events read from a ring at one go. Writers get the room back after each batch.
const BATCH: usize = 1024;

pub struct Reader {
    pid: u32,
    memory: Mapping,
    decoder: Decoder,
    events: EventReader,
    counters: CounterReader,
    pub kernel: Option<Kernel>,
    pub recorder: Option<Recorder>,
    kept: Kept,
}

impl Reader {
    pub fn new(pid: u32, memory: Mapping) -> Self {
        Reader {
            pid,
            memory,
            decoder: Decoder::default(),
            events: EventReader::default(),
            counters: CounterReader::default(),
            kernel: None,
            recorder: None,
            kept: Kept::new(pid),
        }
    }

    pub fn watch_kernel(&mut self, plan: &Plan, utc_offset: i32) -> Result<(), String> {
        self.kernel = Kernel::watch(plan, self.pid, utc_offset, self.memory.bus())?;
        Ok(())
    }

    pub fn tally(&self, tally: Tally) -> u64 {
        self.memory.bus().tally(tally).load(Relaxed)
    }

    pub fn values(&mut self, words: &[u64]) -> Result<Vec<Value>, Corrupt> {
        let mut values = Vec::new();
        self.decoder.values(self.memory.bus(), words, &mut values).map(|()| values)
    }

    /// Fires one batch from each ring, and tells whether there was anything.
    pub fn some_events(&mut self, executor: &mut Executor) -> Result<bool, Corrupt> {
        let ends = if self.kernel.is_some() { self.ends() } else { [u64::MAX; RINGS] };
        match self.kernel_events(u64::MAX, BATCH, executor)? {
            Progress::CaughtUp => {}
            progress => return Ok(progress == Progress::Behind),
        }
        let fired = (0..RINGS).map(|ring| self.batch(ring, ends[ring], executor));
        Ok(fired.sum::<Result<usize, _>>()? + self.blocks(executor)? > 0)
    }

    /// Fires all events so far.
    pub fn all_events(&mut self, executor: &mut Executor) -> Result<(), Corrupt> {
        let ends = self.ends();
        match self.kernel_events(kernel::monotonic_time(), usize::MAX, executor)? {
            Progress::Stalled => Ok(()),
            _ => self.events_before(ends, executor),
        }
    }

    fn ends(&self) -> [u64; RINGS] {
        std::array::from_fn(|ring| Ring::new(self.memory.bus(), ring).end())
    }

    fn events_before(
        &mut self,
        ends: [u64; RINGS],
        executor: &mut Executor,
    ) -> Result<(), Corrupt> {
        while (0..RINGS)
            .map(|ring| self.batch(ring, ends[ring], executor))
            .sum::<Result<usize, _>>()?
            > 0
        {}
        self.blocks(executor).map(|_| ())
    }

    /// Reads all that is left once nothing more is written. Returns the number of events that
    /// their writers never finished, or that the timeline had no room for.
    pub fn everything(&mut self, executor: &mut Executor) -> Result<u64, Corrupt> {
        let mut unfinished = 0;
        self.kernel.iter_mut().for_each(Kernel::disarm);
        self.kernel_events(u64::MAX, usize::MAX, executor)?;
        self.events_before(self.ends(), executor)?;
        for index in 0..RINGS {
            let end = Ring::new(self.memory.bus(), index).end();
            while Ring::new(self.memory.bus(), index).skip_unfinished(end)? {
                unfinished += 1;
                while self.batch(index, end, executor)? > 0 {}
            }
        }
        self.blocks(executor)?;
        // Any that waited for an unfinished event.
        self.kernel_events(u64::MAX, usize::MAX, executor)?;
        self.rows(jscript_bus::used_chunks(self.memory.bus()), executor)?;
        let kept = std::mem::replace(&mut self.kept, Kept::new(self.pid));
        let without_room = kept.finish(self.memory.bus(), &mut self.decoder, executor)?;
        self.counts(executor).map(|()| without_room.saturating_add(unfinished))
    }

    fn batch(&mut self, ring: usize, end: u64, executor: &mut Executor) -> Result<usize, Corrupt> {
        self.fire(executor, |events, bus, fire| {
            events.ring(bus, Ring::new(bus, ring), end, BATCH, fire)
        })
    }

    fn blocks(&mut self, executor: &mut Executor) -> Result<usize, Corrupt> {
        self.fire(executor, |events, bus, fire| events.blocks(bus, fire))
    }

    /// Fires the events that `read` passes on.
    fn fire<T>(
        &mut self,
        executor: &mut Executor,
        read: impl FnOnce(&mut EventReader, Bus, &mut dyn FnMut(Record) -> Result<(), Corrupt>) -> T,
    ) -> T {
        let (bus, mut event) = (self.memory.bus(), Event::default());
        read(&mut self.events, bus, &mut |record| {
            pulse(bus);
            let head = match &mut self.recorder {
                Some(recorder) => recorder.take(&record, bus, &mut self.decoder)?,
                None => Some(record.head),
            };
            let (Some(head), Record { tid, payload, .. }) = (head, record) else { return Ok(()) };
            let thread = (self.pid, tid as i64);
            match head {
                RecordHead::Rule(rule) => {
                    self.decoder.values(bus, payload, &mut event.inputs)?;
                    (event.rule, event.thread) = (rule as usize, thread);
                    executor.fire(&mut event);
                }
                RecordHead::ThreadEnded => executor.forget_thread(thread),
                RecordHead::Kept => self.kept.take(payload, bus, &mut self.decoder, executor)?,
                RecordHead::Block => return Err(Corrupt("event")),
            }
            Ok(())
        })
    }

    pub fn rows(
        &mut self,
        chunks: impl IntoIterator<Item = u32>,
        executor: &mut Executor,
    ) -> Result<(), Corrupt> {
        let bus = self.memory.bus();
        chunks.into_iter().try_for_each(|chunk| {
            pulse(bus);
            read_chunk(bus, &mut self.decoder, chunk, |row| merge(row, executor))
        })
    }

    /// What the inlined counters have counted since they were last read.
    pub fn counts(&mut self, executor: &mut Executor) -> Result<(), Corrupt> {
        let rows = self.counters.read(self.memory.bus(), &mut self.decoder)?;
        rows.into_iter().try_for_each(|row| merge(row, executor))
    }
}

/// Only the host writes it, so it needs no atomic addition.
fn pulse(bus: Bus) {
    let pulse = bus.tally(Tally::HostPulse);
    pulse.store(pulse.load(Relaxed).wrapping_add(1), Relaxed);
}

fn merge(row: Row, executor: &mut Executor) -> Result<(), Corrupt> {
    let (_, aggregation) = jscript_plan::RowPart::split(row.aggregation);
    let planned = executor.plan().aggregations.get(aggregation).ok_or(Corrupt("table"))?;
    let key = row.key.unwrap_or_else(|| vec![Key::Overflow; planned.keys.len()]);
    executor.merge(row.aggregation, key, row.stats);
    Ok(())
}
