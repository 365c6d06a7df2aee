//! What one sample of one thread tells.

use std::cell::RefCell;

use jscript_bus::NameId;
use jscript_engine::Datum;
use jscript_inspect::{Glimpse, Inspector, Moment, Running, Subject};
use jscript_jvm::{Frame, Jni, Ref, ThreadState};
use jscript_plan::{Field, Read, Value};

use super::virtual_threads::Fields;
use super::waits::Waits;

/// The reads that can be answered so far.
pub type Facts<'f> = &'f dyn Fn(&Read) -> Option<Value>;

/// A thread that a rule may fire for.
pub struct Candidate<'a> {
    pub object: Ref<'a>,
    pub tid: u64,
    pub name: String,
    pub cpu_time: Option<u64>,
    pub is_virtual: bool,
}

impl Candidate<'_> {
    pub fn fact(&self, read: &Read) -> Option<Value> {
        match read {
            Read::Field(Field::Tid) => Some(Value::Int(self.tid as i64)),
            Read::Field(Field::ThreadName) => Some(self.name.as_str().into()),
            Read::Field(Field::CpuTime) => Some(self.cpu_time.map(|nanos| nanos as i64).into()),
            Read::Field(Field::IsVirtual) => Some(Value::Bool(self.is_virtual)),
            _ => None,
        }
    }
}

/// A thread as one pause found it.
pub struct Seen<'a> {
    pub candidate: Candidate<'a>,
    pub state: ThreadState,
    /// For a carrier whose virtual thread is sampled on its own.
    pub is_held_up: bool,
    pub frames: Vec<Frame>,
    pub context: Glimpse,
    /// Where it was just before, if it was running Java code.
    pub moment: Option<Moment>,
    pub pin: Option<String>,
}

impl<'a> Seen<'a> {
    pub fn new(candidate: Candidate<'a>, (state, frames): (ThreadState, Vec<Frame>)) -> Self {
        let (context, moment, pin) = Default::default();
        Seen { candidate, state, is_held_up: false, frames, context, moment, pin }
    }
}

pub struct Sample<'s> {
    pub seen: &'s Seen<'s>,
    pub waits: &'s Waits<'s>,
    pub fields: &'s RefCell<Fields>,
    pub running: Option<&'s Running>,
    pub of_process: Facts<'s>,
}

impl Sample<'_> {
    /// Innermost first. A virtual thread's snapshot lacks the outer frames, which the pause has.
    fn true_stack(&self, inspector: &Inspector, jni: Jni) -> Option<Vec<NameId>> {
        let moment = self.seen.moment.as_ref()?;
        let mut names: Vec<_> = moment.frames.as_ref()?.iter().map(|&(name, _)| name).collect();
        let outermost = *names.last()?;
        if moment.is_cut || self.seen.state.is_carrying() {
            let paused =
                self.seen.frames.iter().filter_map(|it| inspector.stacks.get(jni, it.method));
            let mut outer = paused.map(|name| name.id).skip_while(|&name| name != outermost);
            outer.next()?;
            names.extend(outer);
        }
        Some(names)
    }

    /// `ThreadMXBean` knows nothing of virtual threads.
    fn awaited(&self, inspector: &Inspector, jni: Jni, field: Field) -> Option<String> {
        let get = |object, name| self.fields.borrow_mut().get(inspector, jni, object, name);
        let lock = get(self.seen.candidate.object, "parkBlocker")?;
        match field {
            Field::Lock => Some(inspector.tool.class_name(jni.class_of(lock)?)),
            _ => inspector.tool.thread_name(jni, get(lock, "exclusiveOwnerThread")?),
        }
    }
}

impl<'a> Subject<'a> for Sample<'_> {
    fn read(&self, inspector: &'a Inspector, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let Seen { candidate, state, frames, context, moment, pin, is_held_up } = self.seen;
        let stacks = &inspector.stacks;
        Some(match *read {
            Read::Stack { innermost } => Datum::Stack(match self.true_stack(inspector, jni) {
                Some(names) => stacks.stack_from(names.into_iter(), innermost, false),
                None => stacks.stack_of(jni, frames, innermost),
            }),
            Read::Frame(pattern) => {
                let running = self.running.zip(moment.as_ref().and_then(|it| it.frames.as_ref()));
                let found =
                    running.and_then(|(running, frames)| running.first_match(frames, pattern));
                Datum::Value(found.unwrap_or_else(|| stacks.first_match(jni, frames, pattern)))
            }
            Read::Context(question) => moment
                .as_ref()
                .map_or(context, |it| &it.notes.context)
                .answer(inspector, question)?,
            Read::Field(Field::State) if *is_held_up => Datum::of("WAITING"),
            Read::Field(Field::State) => Datum::of(state.name()),
            Read::Field(Field::Pinned) => Datum::of(pin.as_deref()),
            Read::Field(Field::Deadlocked) if candidate.is_virtual => {
                Datum::Value(Value::Bool(false))
            }
            Read::Field(field @ (Field::Lock | Field::Owner)) if candidate.is_virtual => {
                Datum::of(self.awaited(inspector, jni, field).as_deref())
            }
            Read::Field(field @ (Field::Lock | Field::Owner | Field::Deadlocked)) => {
                Datum::Value(self.waits.field(jni, candidate.tid, *state, field))
            }
            _ => Datum::Value(candidate.fact(read).or_else(|| (self.of_process)(read))?),
        })
    }

    fn other_thread(&self) -> Option<Ref<'_>> {
        Some(self.seen.candidate.object)
    }
}
