//! Reads the recordings of the JDK and of async-profiler.
//!
//! The JDK writes a call when it ends, so its caller may lie many chunks later. The survey therefore
//! keeps the calls that began before their chunk did, and each is played where it began.

mod events;
mod kinds;

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use jscript_jfr::{Chunk, Malformed, Object, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::stretch::{Exit, Item, Kind, Method, Stretch, Thread, class_name};
use crate::stored::about::{About, Argument, Probe};
use events::{Collections, Translator};
use kinds::{KINDS, METHOD_TRACE};

/// Chunks whose clocks differ by more nanoseconds come from different JVMs.
const MOST_DRIFT: u64 = 1_000_000_000;

/// Times are in nanoseconds since 1970.
struct EarlyCall {
    span: Range<u64>,
    thread: Thread,
    method: Rc<Method>,
}

#[derive(Default)]
pub struct Foreign {
    catalog: Catalog,
    /// That of each chunk.
    starts: Vec<u64>,
    /// What each chunk's ticks are read by.
    clocks: Vec<Span>,
    end: u64,
    /// What all times are counted from.
    origin: u64,
    /// The types that it has events of, and those that were switched on.
    seen: FxHashSet<Rc<str>>,
    enabled: FxHashSet<Rc<str>>,
    /// For each probe of the catalog, the types of its events.
    types: Vec<&'static [&'static str]>,
    /// Latest first.
    early: Vec<EarlyCall>,
    collections: Collections,
}

/// When the event began and ended, in nanoseconds since 1970.
fn span_of(clock: &Span, event: &Object) -> Result<Range<u64>, Malformed> {
    /// The year 2116, which leaves room to add times up.
    const LATEST: u64 = 1 << 62;
    let start = clock.time(event.int("startTime")?.unwrap_or(0)).min(LATEST);
    let duration = clock.nanos(event.int("duration")?.unwrap_or(0)).max(0) as u64;
    Ok(start..(start + duration).min(LATEST))
}

fn traced_method(event: &Object) -> Result<Rc<Method>, Malformed> {
    let method = Method::of(event.get("method")?.into_object())?;
    Ok(Rc::new(Method { patterns: vec![":app".into()], ..method }))
}

impl Foreign {
    pub fn new(first: &Chunk) -> Self {
        let catalog =
            Catalog { utc_offset: first.utc_offset(), is_foreign: true, ..Catalog::default() };
        Foreign { catalog, ..Foreign::default() }
    }

    /// What is damaged in the chunk shows again when it is read.
    pub fn survey(&mut self, chunk: &Chunk, number: usize) {
        let start_by = |clock: &Span| clock.time(chunk.span.start_ticks as i64);
        // Each chunk reads the wall clock anew, which would shift its calls against their callers.
        let earlier = self.clocks.last().filter(|clock| {
            clock.ticks_per_second == chunk.span.ticks_per_second
                && start_by(clock).abs_diff(chunk.span.start) < MOST_DRIFT
        });
        let clock = earlier.copied().unwrap_or(chunk.span);
        self.clocks.push(clock);
        self.starts.push(start_by(&clock));
        self.end = self.end.max(start_by(&clock).saturating_add(chunk.span.duration));
        let (mut types, mut methods) = (FxHashSet::default(), FxHashMap::default());
        for event in chunk.events().flatten().filter_map(|event| chunk.object(event).ok()) {
            if types.insert(event.of_type.id) {
                self.seen.insert(event.of_type.name.clone());
            }
            let _ = self.survey_event(chunk, number, &event, &mut methods);
        }
        self.catalog.methods.extend(methods.into_values());
    }

    fn survey_event(
        &mut self,
        chunk: &Chunk,
        number: usize,
        event: &Object,
        methods: &mut FxHashMap<Option<u64>, Rc<Method>>,
    ) -> Result<(), Malformed> {
        match &*event.of_type.name {
            METHOD_TRACE => {
                let (key, span) = (event.key("method")?, span_of(&self.clocks[number], event)?);
                if let Entry::Vacant(new) = methods.entry(key) {
                    new.insert(traced_method(event)?);
                }
                if span.start < self.starts[number] {
                    let thread = Thread::of(event.get("eventThread")?.into_object())?;
                    self.early.push(EarlyCall { span, thread, method: methods[&key].clone() });
                }
            }
            "jdk.ActiveSetting" => {
                let is = |field, text| event.text(&[field]).map(|it| it.as_deref() == Some(text));
                if is("name", "enabled")? && is("value", "true")? {
                    let id = event.int("id")?;
                    let switched = chunk.types().find(|it| Some(it.id as i64) == id);
                    self.enabled.extend(switched.map(|it| it.name.clone()));
                }
            }
            "jdk.JVMInformation" => self.catalog.about.pid = event.int("pid")?.unwrap_or(0) as u32,
            "jdk.ClassLoad" => {
                let class = class_name(event, "loadedClass")?;
                self.catalog.subjects.extend(class.map(|it| Rc::new(Method::named(&it, ""))));
            }
            _ => self.collections.survey(event)?,
        }
        Ok(())
    }

    /// To be called once, after every chunk's survey.
    pub fn catalog(&mut self) -> Catalog {
        self.early.sort_by_key(|call| std::cmp::Reverse(call.span.start));
        let start = self.starts.iter().copied().min().unwrap_or(0);
        self.origin = self.early.last().map_or(start, |call| call.span.start.min(start));
        let mut probes = Vec::new();
        for kind in &KINDS {
            let among = |names: &FxHashSet<Rc<str>>| {
                kind.groups.iter().find(|types| types.iter().any(|&it| names.contains(it)))
            };
            // Method traces are switched on even where their filter is empty.
            let was_on = among(&self.enabled).filter(|types| types[0] != METHOD_TRACE);
            let Some(types) = among(&self.seen).or(was_on) else { continue };
            let arguments = match kind.probe {
                "class-load" => vec![Argument::Pattern(vec!["*".into()])],
                _ if types[0] == METHOD_TRACE => vec![Argument::Pattern(vec![":app".into()])],
                _ => Vec::new(),
            };
            let values = kind.values.iter().map(|&it| it.into()).collect();
            probes.push(Probe { name: kind.probe.into(), arguments, values });
            self.types.push(types);
        }
        self.catalog.about =
            About { began: self.origin, probes, last: true, ..self.catalog.about.clone() };
        self.catalog.span = start - self.origin..self.end.max(start) - self.origin;
        let Catalog { about, span, utc_offset, .. } = &self.catalog;
        let left = Catalog {
            about: about.clone(),
            span: span.clone(),
            utc_offset: *utc_offset,
            ..Catalog::default()
        };
        std::mem::replace(&mut self.catalog, left)
    }

    /// Reads on past an event that is damaged, and gives the first such error.
    pub fn read(
        &mut self,
        chunk: &Chunk,
        number: usize,
        wanted: &[bool],
        stretch: &mut Stretch,
    ) -> Result<(), Malformed> {
        let (probes, origin) = (&self.catalog.about.probes, self.origin);
        let mut probes_of = FxHashMap::<u64, Vec<(u32, &str)>>::default();
        for (at, types) in self.types.iter().enumerate().filter(|&(at, _)| wanted[at]) {
            for of_type in types.iter().filter_map(|name| chunk.type_named(name)) {
                probes_of.entry(of_type.id).or_default().push((at as u32, &probes[at].name));
            }
        }
        let next_start = self.starts.get(number + 1).copied().unwrap_or(u64::MAX);
        let call = |span: Range<u64>, thread, subject| {
            let (time, end) = (span.start.saturating_sub(origin), span.end.saturating_sub(origin));
            Item { time, end, thread, subject, details: 0, kind: Kind::Call(Exit::Seen) }
        };
        while let Some(early) = self.early.pop_if(|it| it.span.start < next_start) {
            stretch.items.push(call(
                early.span,
                stretch.threads.len() as u32,
                stretch.methods.len() as u32,
            ));
            stretch.threads.push(early.thread);
            stretch.methods.push(early.method);
        }
        let (mut translator, mut methods) =
            (Translator::new(chunk, &self.collections), FxHashMap::default());
        let mut add = |event: jscript_jfr::Event| {
            let Some(probes) = probes_of.get(&event.type_id) else { return Ok(()) };
            let event = chunk.object(event)?;
            let (span, thread) =
                (span_of(&self.clocks[number], &event)?, translator.thread(&event, stretch)?);
            if *event.of_type.name == *METHOD_TRACE {
                let key = event.key("method")?;
                if let Entry::Vacant(new) = methods.entry(key) {
                    stretch.methods.push(traced_method(&event)?);
                    new.insert(stretch.methods.len() as u32 - 1);
                }
                let is_early = span.start < self.starts[number];
                stretch.items.extend((!is_early).then(|| call(span, thread, methods[&key])));
                return Ok(());
            }
            for &(subject, probe) in probes {
                let Some((details, times)) = translator.details(probe, &event, &span)? else {
                    continue;
                };
                let (time, details) =
                    (span.end.saturating_sub(origin), stretch.add_details(details));
                let item = Item { time, end: time, thread, subject, details, kind: Kind::Event };
                stretch.items.extend(std::iter::repeat_n(item, times));
            }
            Ok(())
        };
        chunk.events().map(|event| add(event?)).fold(Ok(()), Result::and)
    }
}
