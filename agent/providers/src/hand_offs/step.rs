//! One visit of woven code, and the moves that all kinds of work share.

use jscript_engine::calls::OpenCall;
use jscript_engine::{HandOff, Thread, Work, tasks};
use jscript_inspect::Inspector;
use jscript_inspect::values::{self, Java};
use jscript_jvm::{Jni, Ref};
use jscript_plan::{Form, Value};

use super::catalog::{KINDS, Kind};
use super::pending::{End, Job, Pending, Ticket};

pub struct Waiting {
    by_kind: [Pending<HandOff>; KINDS],
    /// Under the continuation that gets each one's result.
    pub calls: Pending<OpenCall>,
}

impl Waiting {
    pub fn new(inspector: &Inspector) -> Self {
        Waiting {
            by_kind: std::array::from_fn(|kind| Pending::new(inspector.bus.awaited(kind))),
            calls: Pending::new(inspector.bus.awaited(Kind::Coroutine as usize)),
        }
    }

    pub fn of(&self, kind: Kind) -> &Pending<HandOff> {
        &self.by_kind[kind as usize]
    }

    pub fn all(&self) -> &[Pending<HandOff>] {
        &self.by_kind
    }
}

/// What a thread remembers between visits.
#[derive(Default)]
pub struct Notes {
    /// It is in so many methods that hand nothing off.
    pub mutes: usize,
    pub submitted: Option<Ticket>,
    pub assembled: Option<Ticket>,
}

pub struct Step<'s, 'a> {
    pub inspector: &'a Inspector,
    pub jni: Jni<'a>,
    pub thread: &'s mut Thread,
    pub waiting: &'s Waiting,
}

impl<'a> Step<'_, 'a> {
    pub fn notes(&mut self) -> &mut Notes {
        self.thread.local()
    }

    pub fn has_context(&self) -> bool {
        tasks::has_context(self.inspector, self.thread)
    }

    pub fn pieces(&self) -> usize {
        tasks::tags(self.thread).len()
    }

    /// The kind of work that the thread is in the innermost piece of.
    pub fn is_in(&self, kind: Kind) -> bool {
        tasks::tags(self.thread).next_back() == Some(kind as u8)
    }

    pub fn hand_off(&mut self, work: Work) -> Option<HandOff> {
        (self.has_context() && self.notes().mutes == 0).then_some(())?;
        tasks::hand_off(self.inspector, self.thread, work)
    }

    pub fn put(&mut self, kind: Kind, job: Job, hand_off: HandOff) -> Option<Ticket> {
        let put = self.waiting.of(kind).put(self.inspector, self.jni, job, hand_off);
        put.map_err(|hand_off| self.release([hand_off])).ok()
    }

    pub fn put_holding(&mut self, kind: Kind, job: Job, hand_off: HandOff) -> Option<Ticket> {
        let hand_off = hand_off.holding(self.inspector, self.thread);
        self.put(kind, job, hand_off)
    }

    pub fn take(&self, kind: Kind, job: Job) -> Option<HandOff> {
        self.waiting.of(kind).take(self.inspector, self.jni, job, End::Oldest)
    }

    /// The job's context, for one of the times that it is called back.
    pub fn borrow(&self, kind: Kind, job: Job, work: Work) -> Option<HandOff> {
        self.waiting.of(kind).look(self.jni, job, End::Oldest, |it| it.again(work))
    }

    pub fn release(&mut self, hand_offs: impl IntoIterator<Item = HandOff>) {
        hand_offs.into_iter().for_each(|it| it.release(self.inspector, self.thread));
    }

    pub fn forget(&mut self, kind: Kind, job: Job) {
        self.release(self.take(kind, job));
    }

    /// With `None` the thread has no context meanwhile.
    pub fn begin(&mut self, kind: Kind, hand_off: Option<HandOff>) {
        let cpu = || self.inspector.tool.current_cpu_time();
        tasks::begin(self.inspector, self.thread, hand_off, kind as u8, &cpu);
    }

    /// With `None` it keeps the context that it has.
    pub fn begin_if_any(&mut self, kind: Kind, hand_off: Option<HandOff>) {
        if hand_off.is_some() {
            self.begin(kind, hand_off);
        }
    }

    pub fn end(&mut self, left: usize) {
        tasks::end(self.inspector, self.thread, left, &|| self.inspector.tool.current_cpu_time());
    }

    pub fn job(&self, object: Ref<'a>) -> Job<'a> {
        Job { object, hash: u64::from(self.inspector.tool.identity_hash(object)), pool: 0 }
    }

    /// Null if it has no such field.
    pub fn field(&self, object: Ref<'a>, name: &str) -> Java<'a> {
        values::field_if_any(&self.inspector.values, self.jni, object, name).unwrap_or(Java::NULL)
    }

    pub fn class_starts_with(&self, object: Ref, name: &str) -> bool {
        let class =
            values::take(&self.inspector.values, self.jni, Java::Object(object), Form::ClassOf);
        matches!(class, Value::Text(class) if class.starts_with(name))
    }
}
