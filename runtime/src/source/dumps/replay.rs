//! Each thread of each dump is a `sample`, and the dumps' own times drive `ts` and `tick`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use chrono::NaiveDateTime;
use jscript_dumps::{Dump, State, Thread};
use jscript_exec::Event;
use jscript_plan::{Field, Pattern, Plan, Probe, Read, Value};

use super::cpu::Jvms;
use super::frames::Frames;

/// Stands in a stack for the outer frames that a dump leaves out.
const TRUNCATED: &str = "(truncated)";

/// Turns dumps, in order, into the events of a plan.
pub struct Replay {
    /// The first `sample` rule of each clause, with what it reads.
    samples: Vec<(usize, Vec<Read>)>,
    ticks: Vec<(usize, u64, Vec<Read>)>,
    frames: Frames,
    first_time: Option<NaiveDateTime>,
    last: Moment,
    jvms: Jvms,
}

/// What is the same for all threads of a dump.
#[derive(Clone, Default)]
pub struct Moment {
    ts: u64,
    time: Option<String>,
    process_cpu: Option<f64>,
}

impl Moment {
    pub fn read(&self, read: &Read) -> Value {
        match read {
            Read::Field(Field::Ts) => Value::Int(self.ts as i64),
            Read::Field(Field::Walltime) => self.time.as_deref().into(),
            Read::Recorded(_) => Value::Bool(true),
            Read::ProcessCpu => self.process_cpu.map_or(Value::Unit, Value::Float),
            _ => Value::Unit,
        }
    }
}

impl Replay {
    pub fn new(plan: &Plan) -> Self {
        let (mut samples, mut ticks, mut last_clause) = (Vec::new(), Vec::new(), None);
        for (index, rule) in plan.rules.iter().enumerate().filter(|(_, it)| !it.is_never_run()) {
            let reads = rule.reads().into_iter().cloned().collect();
            match rule.probe {
                Probe::Sample { .. } if last_clause.replace(rule.clause) != Some(rule.clause) => {
                    samples.push((index, reads));
                }
                Probe::Tick { every } => ticks.push((index, every, reads)),
                _ => {}
            }
        }
        let patterns = plan.patterns.iter().map(|it| Pattern::parse(it).unwrap_or_default());
        let (frames, last, jvms) = (Frames::new(patterns), Moment::default(), Jvms::default());
        Replay { samples, ticks, frames, first_time: None, last, jvms }
    }

    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    /// The moment of the last dump.
    pub fn moment(&self) -> &Moment {
        &self.last
    }

    /// Each tick that fell due since the last dump, once; then the samples.
    pub fn events(&mut self, dump: &Dump) -> Vec<Event> {
        let ts = self.ts_of(dump).unwrap_or(0).max(self.last.ts);
        let due = self.ticks.iter().filter(|(_, every, _)| ts / every > self.last.ts / every);
        let tick = |(rule, every, reads): &(usize, u64, Vec<Read>)| {
            let moment = Moment { ts: ts - ts % every, ..self.last.clone() };
            Event {
                rule: *rule,
                thread: (0, 0),
                inputs: reads.iter().map(|read| moment.read(read)).collect(),
            }
        };
        let mut events: Vec<Event> = due.map(tick).collect();

        let usage = self.jvms.add(dump, ts);
        self.last = Moment { ts, time: dump.time.clone(), process_cpu: usage.process_cpu };
        for (thread, cpu_time) in dump.threads.iter().zip(usage.threads) {
            for (rule, reads) in &self.samples {
                let value = |read: &Read| match *read {
                    Read::Frame(pattern) => self.frames.first_match(&thread.frames, pattern).into(),
                    _ => of_thread(thread, cpu_time, read).unwrap_or_else(|| self.last.read(read)),
                };
                events.push(Event {
                    rule: *rule,
                    thread: (usage.jvm, identity(thread)),
                    inputs: reads.iter().map(value).collect(),
                });
            }
        }
        events
    }

    fn ts_of(&mut self, dump: &Dump) -> Option<u64> {
        let time = NaiveDateTime::parse_from_str(dump.time.as_ref()?, "%Y-%m-%d %H:%M:%S").ok()?;
        (time - *self.first_time.get_or_insert(time)).num_nanoseconds()?.try_into().ok()
    }
}

fn of_thread(thread: &Thread, cpu_time: Option<u64>, read: &Read) -> Option<Value> {
    Some(match *read {
        Read::Stack { innermost } => {
            let most = innermost.unwrap_or(usize::MAX);
            let mark =
                (thread.is_truncated && most > thread.frames.len()).then(|| TRUNCATED.into());
            let frames = thread.frames.iter().take(most).rev().cloned();
            Value::Path(mark.into_iter().chain(frames).collect())
        }
        Read::Field(Field::Tid) => thread.id.map(|id| id as i64).into(),
        Read::Field(Field::ThreadName) => thread.name.as_str().into(),
        Read::Field(Field::State) => thread.state.map(State::name).into(),
        Read::Field(Field::CpuTime) => cpu_time.map(|nanos| nanos as i64).into(),
        Read::Field(Field::Lock) => thread.lock.as_deref().into(),
        Read::Field(Field::Owner) => thread.owner.as_deref().into(),
        Read::Field(Field::IsVirtual) => Value::Bool(thread.is_virtual),
        Read::Field(Field::Pinned) => thread.pin().as_deref().into(),
        Read::Field(Field::Deadlocked) => Value::Bool(thread.deadlocked),
        _ => return None,
    })
}

/// Tells a thread from the others across dumps, also where they give no Java id.
fn identity(thread: &Thread) -> i64 {
    let by_name = || BuildHasherDefault::<DefaultHasher>::default().hash_one(&thread.name);
    thread.id.or(thread.native_id).unwrap_or_else(by_name) as i64
}
