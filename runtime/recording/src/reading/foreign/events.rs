//! The fields of probes, from those of other tools' events.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use jscript_jfr::{Chunk, Malformed, Object};
use jscript_plan::{Value, is_jdk_class};
use rustc_hash::FxHashMap;

use super::kinds::THREAD_PARK;
use crate::reading::stretch::{Details, Method, Stack, Stretch, Thread, class_name};

/// async-profiler writes one event for many samples of an idle thread: at most 1,000 by default.
const MOST_REPEATS: i64 = 10_000;
/// What async-profiler gives as the descriptor of a function that is not Java's.
const NOT_JAVA: &str = "()L;";

/// Its cause, and the heap in use after it.
type Collection = (Option<Box<str>>, Option<i64>);

/// By their numbers.
#[derive(Default)]
pub struct Collections(FxHashMap<Option<i64>, Collection>);

impl Collections {
    pub fn survey(&mut self, event: &Object) -> Result<(), Malformed> {
        match &*event.of_type.name {
            "jdk.GarbageCollection" => {
                self.0.entry(event.int("gcId")?).or_default().0 =
                    event.text(&["cause"])?.map(Box::from);
            }
            "jdk.GCHeapSummary" if event.text(&["when"])?.as_deref() == Some("After GC") => {
                self.0.entry(event.int("gcId")?).or_default().1 = event.int("heapUsed")?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// Remembers one chunk's constants, by their keys.
pub struct Translator<'c> {
    chunk: &'c Chunk,
    collections: &'c Collections,
    threads: FxHashMap<Option<u64>, u32>,
    stacks: FxHashMap<Option<u64>, Rc<Stack>>,
    /// `None` for one that no stack trace shows.
    methods: FxHashMap<Option<u64>, Option<Rc<Method>>>,
}

impl<'c> Translator<'c> {
    pub fn new(chunk: &'c Chunk, collections: &'c Collections) -> Self {
        let (threads, stacks, methods) = Default::default();
        Translator { chunk, collections, threads, stacks, methods }
    }

    /// Its place in the stretch.
    pub fn thread(&mut self, event: &Object, stretch: &mut Stretch) -> Result<u32, Malformed> {
        let has = |name: &&str| event.of_type.fields.iter().any(|field| *field.name == **name);
        let field = ["sampledThread", "thread"].into_iter().find(has).unwrap_or("eventThread");
        let key = event.key(field)?;
        if let Entry::Vacant(new) = self.threads.entry(key) {
            stretch.threads.push(Thread::of(event.get(field)?.into_object())?);
            new.insert(stretch.threads.len() as u32 - 1);
        }
        Ok(self.threads[&key])
    }

    fn stack(&mut self, event: &Object) -> Result<Rc<Stack>, Malformed> {
        let key = event.key("stackTrace")?;
        if let Some(known) = self.stacks.get(&key) {
            return Ok(known.clone());
        }
        let trace = event.get("stackTrace")?;
        let mut stack =
            Stack { is_truncated: trace.get("truncated")?.is_true(), ..Stack::default() };
        for frame in trace.get("frames")?.into_items().into_iter().filter_map(|it| it.into_object())
        {
            let key = frame.key("method")?;
            if let Entry::Vacant(new) = self.methods.entry(key) {
                new.insert(shown_method(&frame)?);
            }
            let line = frame.int("lineNumber")?.filter(|&line| line > 0).map(|line| line as u32);
            stack.frames.extend(self.methods[&key].clone().map(|method| (method, line)));
        }
        Ok(self.stacks.entry(key).or_insert(Rc::new(stack)).clone())
    }

    /// With how many times the probe fires. `None` if the event is not one of this probe after all.
    pub fn details(
        &mut self,
        probe: &str,
        event: &Object,
        span: &Range<u64>,
    ) -> Result<Option<(Details, usize)>, Malformed> {
        let stack = self.stack(event)?;
        let mut details = Details { values: Vec::new(), stack: Some(stack.clone()) };
        let (duration, line) =
            ((span.end - span.start) as i64, |line: Option<u32>| line.map(i64::from));
        match probe {
            "sample" | "cpu-sample" => {
                let state = thread_state(&event.text(&["state"])?.unwrap_or_default());
                if probe == "cpu-sample" && state != "RUNNABLE" {
                    return Ok(None);
                }
                let is_virtual = |field| event.at(&[field, "virtual"]).map(|it| it.is_true());
                details.set("state", state);
                details.set(
                    "is_virtual",
                    Value::Bool(is_virtual("sampledThread")? || is_virtual("eventThread")?),
                );
                details
                    .set("name", stack.frames.first().map(|frame| frame.0.full_name()).as_deref());
                details.set("line", line(stack.frames.first().and_then(|frame| frame.1)));
                details.set("deadlocked", Value::Bool(false));
                details.set(
                    "cpu_time",
                    event.int("samplingPeriod")?.map(|it| self.chunk.span.nanos(it)),
                );
            }
            "alloc-sample" => {
                let size = event.int("allocationSize")?;
                let in_buffer = event.int("tlabSize")?.filter(|&bytes| bytes > 0);
                let java = || stack.frames.iter().filter(|(method, _)| !method.class.is_empty());
                let site =
                    java().find(|(method, _)| !is_jdk_class(&method.class)).or(java().next());
                details.set("class", class_name(event, "objectClass")?.as_deref());
                details.set("size", size);
                details.set("weight", event.int("weight")?.or(in_buffer).or(size));
                details.set("site", site.map(|(method, _)| method.full_name()).as_deref());
                details.set("line", line(site.and_then(|frame| frame.1)));
            }
            "lock-wait" => {
                let is_park = *event.of_type.name == *THREAD_PARK;
                let class =
                    class_name(event, if is_park { "parkedClass" } else { "monitorClass" })?;
                if is_park && !class.as_deref().is_some_and(is_lock) {
                    return Ok(None);
                }
                details.set("class", class.as_deref());
                details.set("duration", duration);
                details.set("owner", event.text(&["previousOwner", "javaName"])?.as_deref());
            }
            "gc" => {
                let collection = self.collections.0.get(&event.int("gcId")?);
                details.set("duration", duration);
                details.set("cause", collection.and_then(|(cause, _)| cause.as_deref()));
                details.set("heap_used", collection.and_then(|&(_, used)| used));
            }
            "class-load" => {
                let loader = event.text(&["definingClassLoader", "type", "name"])?;
                details.set("class", class_name(event, "loadedClass")?.as_deref());
                details
                    .set("loader", &*loader.map_or("bootstrap".into(), |it| it.replace('/', ".")));
            }
            _ => {}
        }
        match event.int("samples")?.unwrap_or(1) {
            times @ 0..=MOST_REPEATS => Ok(Some((details, times as usize))),
            _ => Err(Malformed("an event stands for an impossible number of samples")),
        }
    }
}

/// As live stacks leave them out: the wrappers of lambdas, and the JDK's method handles.
fn shown_method(frame: &Object) -> Result<Option<Rc<Method>>, Malformed> {
    let stored = frame.get("method")?;
    let is_hidden = stored.get("hidden")?.is_true();
    let mut method = Method::of(stored.into_object())?;
    if method.descriptor == NOT_JAVA {
        method.class.clear();
    }
    Ok((!is_hidden && !method.class.contains("$$Lambda")).then(|| Rc::new(method)))
}

/// Threads also park for conditions, latches and futures.
fn is_lock(class: &str) -> bool {
    class.starts_with("java.util.concurrent.locks.") && !class.ends_with("$ConditionObject")
}

fn thread_state(stored: &str) -> &'static str {
    match stored {
        "STATE_BLOCKED_ON_MONITOR_ENTER" => "BLOCKED",
        "STATE_IN_OBJECT_WAIT" | "STATE_PARKED" => "WAITING",
        "STATE_SLEEPING" | "STATE_IN_OBJECT_WAIT_TIMED" | "STATE_PARKED_TIMED" => "TIMED_WAITING",
        _ => "RUNNABLE",
    }
}
