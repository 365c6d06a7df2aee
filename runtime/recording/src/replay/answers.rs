//! Answers the engine's questions about a recorded event.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use jscript_engine::{CallEvent, Datum, Engine, Event, Inputs, Primitives};
use jscript_plan::{
    Context, Field, Form, LONGEST_SHOWN, PatternId, Read, Root, Step, Value, is_jdk_class, walltime,
};
use rustc_hash::FxHashMap;

use super::patterns::Matcher;
use crate::names::{name, whole_of};
use crate::reading::catalog::Catalog;
use crate::reading::stretch::{Details, Method, Stack};

/// As in thread dumps.
const TRUNCATED: &str = "(truncated)";
const NO_STACK: &str = "(no stack)";
/// Above what the engine takes off it for the pieces that the thread has done.
const CPU_AT_ENTRY: u64 = 1 << 62;

/// What is the same for all events.
pub struct Setting {
    began: SystemTime,
    unrecorded: Vec<String>,
    names: FxHashMap<Read, String>,
    /// For each pattern of the plan, and whether it has `:app`, which other tools do not know.
    frames: Vec<(Matcher, bool)>,
    frames_known: RefCell<FxHashMap<(PatternId, Rc<Method>), bool>>,
}

impl Setting {
    pub fn new(engine: &Engine, catalog: &Catalog, unrecorded: Vec<String>) -> Self {
        let plan = &engine.plan;
        let frames = plan.patterns.iter().zip(&engine.patterns);
        Setting {
            began: SystemTime::UNIX_EPOCH + Duration::from_nanos(catalog.about.began),
            unrecorded,
            names: plan
                .needs
                .reads(|_| true)
                .map(|read| (read.clone(), name(plan, read)))
                .collect(),
            frames: frames
                .map(|(it, parsed)| (Matcher::by_name(catalog, it), parsed.uses_app()))
                .collect(),
            frames_known: RefCell::default(),
        }
    }

    pub fn walltime(&self, engine: &Engine) -> Value {
        walltime(
            self.began + Duration::from_nanos(engine.clock.ticks()),
            engine.settings.utc_offset,
        )
    }

    fn innermost<'s>(
        &self,
        stack: &'s Stack,
        id: PatternId,
    ) -> Option<&'s (Rc<Method>, Option<u32>)> {
        let ((matcher, has_app), known) = (&self.frames[id], &mut self.frames_known.borrow_mut());
        stack.frames.iter().find(|(it, _)| {
            let is_own = || *has_app && !it.class.is_empty() && !is_jdk_class(&it.class);
            *known.entry((id, it.clone())).or_insert_with(|| matcher.matches(it) || is_own())
        })
    }
}

pub struct Answers<'e> {
    pub engine: &'e Engine,
    pub setting: &'e Setting,
    pub details: Option<&'e Details>,
    pub thread_name: Option<&'e str>,
    pub on_entry: bool,
    /// Whether its context is the traced stack that the replay keeps.
    pub is_on_thread: bool,
    pub primitives: Primitives,
}

impl Answers<'_> {
    fn stored(&self, read: &Read) -> Option<&Value> {
        let (details, known) = (self.details?, self.setting.names.get(read));
        let own = match (read, known) {
            (Read::Target { root: Root::Exception, steps, form: Form::ClassOf }, None)
                if steps.is_empty() =>
            {
                details.get(Field::Thrown.name(), false)
            }
            (_, Some(name)) => details.get(name, self.on_entry),
            (_, None) => details.get(&name(&self.engine.plan, read), self.on_entry),
        };
        own.or_else(|| match (read, details.get(whole_of(read)?, self.on_entry)?) {
            (Read::Target { root: Root::Arg(at), .. }, Value::List(all)) => all.get(*at),
            (Read::Stack { .. }, whole) => Some(whole),
            _ => None,
        })
    }

    fn of_stack<'a>(&self, stack: &Stack, read: &Read) -> Option<Datum<'a>> {
        let innermost = |pattern| self.setting.innermost(stack, pattern);
        Some(match *read {
            Read::Context(Context::Within(context)) => {
                Datum::Value(Value::Bool(innermost(self.engine.plan.contexts[context]).is_some()))
            }
            Read::Frame(pattern) => Datum::of(
                innermost(pattern)
                    .map(|(method, line)| match line {
                        Some(line) => format!("{}:{line}", method.full_name()),
                        None => method.full_name(),
                    })
                    .as_deref(),
            ),
            Read::Stack { innermost } => {
                let names = stack.names.get_or_init(|| {
                    let mark = stack.is_truncated.then_some(TRUNCATED);
                    let mark =
                        mark.or(stack.frames.is_empty().then_some(NO_STACK)).map(String::from);
                    let names = mark
                        .into_iter()
                        .chain(stack.frames.iter().rev().map(|it| it.0.full_name()));
                    names.map(|name| self.engine.names.intern_or_unknown(&name).id).collect()
                });
                Datum::Stack(last(names, innermost).into())
            }
            _ => return None,
        })
    }

    /// A path goes by its names' numbers, as it does live, so that it fits a key.
    fn datum<'a>(&self, read: &Read, value: &Value) -> Datum<'a> {
        match (read, value) {
            (_, Value::Path(path)) => {
                let innermost =
                    if let Read::Stack { innermost } = *read { innermost } else { None };
                let id = |name: &&str| self.engine.names.intern_or_unknown(name).id;
                Datum::Stack(last(&path.names(), innermost).iter().map(id).collect())
            }
            (Read::Target { form: Form::Copy, .. }, _) => Datum::Value(value.clone()).cut(),
            (Read::Target { .. }, Value::Text(text)) => {
                Datum::Value(start_of(text).unwrap_or(value.clone()))
            }
            _ => Datum::Value(value.clone()),
        }
    }
}

fn last<T>(all: &[T], count: Option<usize>) -> &[T] {
    &all[all.len().saturating_sub(count.unwrap_or(usize::MAX))..]
}

/// A string that was cut for showing must fail a test rather than mislead it.
fn start_of(text: &str) -> Option<Value> {
    let (start, len) = text.strip_suffix(" characters)")?.rsplit_once("… (")?;
    let omitted = len.parse::<usize>().ok()?.checked_sub(LONGEST_SHOWN)?;
    (start.encode_utf16().count() == LONGEST_SHOWN)
        .then(|| Value::start_of_string(start.into(), omitted))
}

impl<'a> Event<'a> for Answers<'_> {
    fn read(&self, _: &Inputs, read: &Read) -> Option<Datum<'a>> {
        let stack = self.details.and_then(|it| it.stack.as_deref());
        if let Some(datum) = stack.and_then(|stack| self.of_stack(stack, read)) {
            return Some(datum);
        }
        match read {
            Read::Field(Field::Pid | Field::Ts | Field::Tid) => None,
            Read::Context(_) if self.is_on_thread => None,
            Read::Field(Field::Walltime) => Some(Datum::Value(self.setting.walltime(self.engine))),
            Read::Recorded(name) => {
                Some(Datum::Value(Value::Bool(!self.setting.unrecorded.contains(name))))
            }
            _ => Some(match self.stored(read) {
                Some(value) => self.datum(read, value),
                None if *read == Read::Field(Field::ThreadName) => Datum::of(self.thread_name),
                None => Datum::NULL,
            }),
        }
    }

    fn unless_object(&self, _: &Inputs, root: &Root, steps: &[Step]) -> Option<Value> {
        let read = |form| Read::Target { root: root.clone(), steps: steps.into(), form };
        match self.stored(&read(Form::Whole)) {
            Some(object @ Value::Object(_)) if !object.is_unknown() => None,
            plain => Some(plain.cloned().unwrap_or_default()),
        }
    }
}

impl CallEvent<'_> for Answers<'_> {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    /// The engine takes the difference.
    fn cpu_time(&self) -> Option<u64> {
        match self.stored(&Read::Field(Field::CpuTime)) {
            _ if self.on_entry => Some(CPU_AT_ENTRY),
            Some(&Value::Int(nanos)) => CPU_AT_ENTRY.checked_add_signed(nanos),
            _ => None,
        }
    }
}
