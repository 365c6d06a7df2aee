//! Timing calls, the commonest job, in as few steps as it can take.
//!
//! Reading the cycle counter is the floor of a timed probe, but the instructions that follow it run
//! while it does. So a site whose rules have the shape of a [`Brief`] says so in its handle, reads
//! the counter before anything else, and then does little: what counts is the number of instructions.
//!
//! Most calls take a `lean` way, which calls no function. One that opens a context, or needs a new
//! path, row or block, takes a `full` way. Whatever is more unusual, such as a lost frame, goes down
//! the general path in `probes::method`. Each gives up before it has changed anything.

pub mod framed;
pub mod stopwatch;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use jscript_bus::{NameId, NodeId, RecordHead, SHORTCUTS, Sender, Shortcut, Writer, encode};
use jscript_plan::ContextId;

use super::quick::{Action, Integer, Part, Range, Target};
use super::{CALLS_GATE, CallSite, Handle, SITES, Thread, output};
use crate::trace::Trace;

/// Shapes are numbered from 1; 0 is a site that is not brief.
const SHAPES: usize = SHORTCUTS;
// These numbers are kept for the commonest shapes, which have code of their own. The helper class
// repeats them.
/// Puts every duration in scope under its path.
pub const TREE: usize = 1;
/// Puts every duration in a histogram, by name or by nothing.
pub const HISTOGRAM: usize = 2;
/// Sends every duration to the host.
pub const STREAM: usize = 3;

/// At most one rule on each side: on entry an untested event; on return an event or an aggregation,
/// tested on the call's depth and task in one context, and on its duration.
#[derive(Clone, Copy, PartialEq)]
pub struct Brief {
    on_entry: Option<(u32, Word)>,
    context: Option<ContextId>,
    depth: Range,
    task: Range,
    duration: Range,
    key: Word,
    target: Target,
    /// The target again, in a form that is quicker to ask.
    sink: Sink,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Sink {
    Count,
    Durations,
    Samples,
    Host(u32),
}

/// The one word of a key or an event, if it has any.
#[derive(Clone, Copy, PartialEq)]
enum Word {
    None,
    Name,
    Path,
    Duration,
}

impl Word {
    fn of(action: &Action) -> Option<Self> {
        match *action.parts {
            [] => Some(Word::None),
            [Part::Name] => Some(Word::Name),
            [Part::Path] => Some(Word::Path),
            [Part::Integer(Integer::Duration)] => Some(Word::Duration),
            _ => None,
        }
    }

    /// `None` if there is no word.
    #[inline(always)]
    fn encode(self, trace: &Trace, ended: Ended) -> Option<u64> {
        match self {
            Word::None => None,
            Word::Name => Some(encode::name(trace.sites.briefs.site(ended.site as usize).0)),
            Word::Path => Some(encode::node(ended.node)),
            Word::Duration => Some(encode::duration(ended.duration)),
        }
    }

    /// A small number that settles the word, if there is one.
    #[inline(always)]
    fn id(self, ended: Ended) -> Option<u32> {
        match self {
            Word::None | Word::Name => Some(ended.site),
            Word::Path => Some(ended.node),
            Word::Duration => None,
        }
    }
}

/// A call that has ended.
#[derive(Clone, Copy)]
struct Ended {
    site: u32,
    node: NodeId,
    duration: i64,
}

/// A probe that has been dealt with.
#[derive(Clone, Copy)]
pub struct Done {
    pub token: u64,
    pub site: u32,
    /// The ticks of an earlier probe, which it answers for as well.
    pub owed: u64,
}

impl Done {
    #[inline(always)]
    fn entry(handle: Handle, token: u64) -> Self {
        Done { token, site: handle.middle() as u32, owed: 0 }
    }

    #[inline(always)]
    fn exit(site: u32) -> Self {
        Done { token: 0, site, owed: 0 }
    }
}

impl Brief {
    fn new(site: &CallSite) -> Option<Self> {
        let is_plain = site.is_timed && !site.reads_cpu_time && site.opens & CALLS_GATE == 0;
        let has_no_inputs = site.entry.inputs.is_empty() && site.exit.inputs.is_empty();
        let [step] = &*site.exit.steps else { return None };
        let action = step.action.as_ref().filter(|_| is_plain && has_no_inputs)?;
        let on_entry = match &*site.entry.steps {
            [] => None,
            [step] if step.conjuncts.is_empty() => match step.action.as_ref()? {
                action @ Action { target: Target::Host { rule }, .. } => {
                    Some((*rule, Word::of(action).filter(|&word| word != Word::Path)?))
                }
                _ => return None,
            },
            _ => return None,
        };
        let (key, target) = (Word::of(action)?, action.target);
        let sink = match target {
            Target::Host { rule } => Sink::Host(rule),
            Target::Row { value: None, .. } => Sink::Count,
            Target::Row { value: Some(Integer::Duration), buckets: None, .. } => Sink::Durations,
            Target::Row { value: Some(Integer::Duration), .. } => Sink::Samples,
            _ => return None,
        };
        let mut brief = Brief {
            on_entry,
            context: None,
            depth: Range::ALL,
            task: Range::ALL,
            duration: Range::ALL,
            key,
            target,
            sink,
        };
        for test in &step.tests {
            let mut is_in = |context| *brief.context.get_or_insert(context) == context;
            let range = match test.integer {
                Integer::Duration => &mut brief.duration,
                Integer::DepthFrom(context) if is_in(context) => &mut brief.depth,
                Integer::Task(context) if is_in(context) => &mut brief.task,
                _ => return None,
            };
            *range = range.and(test.range)?;
        }
        Some(brief)
    }

    /// The number that is kept for its shape, if there is one.
    fn kept_shape(&self, site: &CallSite) -> Option<usize> {
        // In a tree's scope its context is open already, so such a site opens nothing there.
        let opens_no_other = site.opens & !self.context.map_or(0, |context| 1 << context) == 0;
        match (self.sink, self.key) {
            _ if self.duration != Range::ALL => None,
            (Sink::Host(_), Word::Duration) => Some(STREAM),
            _ if self.on_entry.is_some() => None,
            (Sink::Durations, Word::Path) if opens_no_other => Some(TREE),
            (Sink::Samples, Word::None | Word::Name) => Some(HISTOGRAM),
            _ => None,
        }
    }

    /// Whether a frame passes the tests that do not need its duration. It is the top one, or with
    /// `above` at 1 the next.
    #[inline(always)]
    fn is_in_scope(&self, thread: &Thread, above: usize) -> bool {
        self.context.is_none_or(|context| {
            let (depth, task) = thread.stack.depth_and_task(context, above);
            self.depth.contains(depth as i64) && self.task.contains(task as i64)
        })
    }

    /// Runs the rule on entry, if there is one. `None` if that takes the full way.
    #[inline(always)]
    fn announce_lean(&self, thread: &mut Thread, name: impl FnOnce() -> NameId) -> Option<()> {
        match self.on_entry {
            None => Some(()),
            Some((rule, Word::None)) => thread.sender.append(rule, &[]),
            Some((rule, _)) => thread.sender.append(rule, &[encode::name(name())]),
        }
    }

    fn announce_full(&self, trace: &Trace, thread: &mut Thread, name: NameId) {
        if let Some((rule, word)) = self.on_entry {
            let name = (word == Word::Name).then(|| encode::name(name));
            output::send(trace, thread, RecordHead::Rule(rule), name.as_slice());
        }
    }

    /// Runs the rule on return for a call that is in scope. `None` if that takes the full way.
    #[inline(always)]
    fn report_lean(
        &self,
        trace: &Trace,
        (writer, sender): (&mut Writer, &mut Sender<'static>),
        shape: usize,
        ended: Ended,
    ) -> Option<()> {
        let (tables, duration) = (&trace.tables, ended.duration);
        let shortcut = || Some(Shortcut { table: shape, id: self.key.id(ended)? });
        match self.sink {
            _ if !self.duration.contains(duration) => Some(()),
            Sink::Count => tables.try_add(writer, shortcut()?, 0),
            Sink::Durations => tables.try_add(writer, shortcut()?, duration),
            Sink::Samples => tables.try_add_sample(writer, shortcut()?, duration),
            Sink::Host(rule) => match self.key.encode(trace, ended) {
                None => sender.append(rule, &[]),
                Some(word) => sender.append(rule, &[word]),
            },
        }
    }

    #[inline(never)]
    fn report_full(&self, trace: &Trace, thread: &mut Thread, shape: usize, ended: Ended) {
        let (word, duration) = (self.key.encode(trace, ended), ended.duration);
        match (self.target, self.key.id(ended)) {
            _ if !self.duration.contains(duration) => {}
            (Target::Row { head, value, buckets }, Some(id)) => {
                let (shortcut, key) = (Shortcut { table: shape, id }, word.as_slice());
                let (value, buckets) = (value.map_or(0, |_| duration), buckets.as_ref());
                output::aggregate_by_shortcut(trace, thread, shortcut, head, key, value, buckets);
            }
            (target, _) => target.finish(trace, thread, word.as_slice(), duration),
        }
    }
}

/// The sites that are brief, and their shapes.
pub struct Briefs {
    /// For each site, from the low bits up: its name, the gate bits that it sets, and its shape.
    sites: Box<[AtomicU64; SITES]>,
    shapes: [OnceLock<Brief>; SHAPES],
    stream: StreamRules,
}

/// The rules of [`STREAM`] again, in a form that is quicker to ask.
#[derive(Default)]
struct StreamRules {
    /// One more than the rule, if it sends no word; or else 0.
    on_entry: AtomicU32,
    on_return: AtomicU32,
}

impl Default for Briefs {
    fn default() -> Self {
        // Zeroed pages cost nothing until they are written.
        Briefs {
            sites: bytemuck::zeroed_box(),
            shapes: Default::default(),
            stream: Default::default(),
        }
    }
}

impl Briefs {
    pub fn add(&self, id: usize, site: &CallSite) {
        let Some(brief) = Brief::new(site) else { return };
        let mut shapes = brief.kept_shape(site).into_iter().chain(STREAM + 1..SHAPES);
        if let Some(shape) =
            shapes.find(|&shape| *self.shapes[shape].get_or_init(|| brief) == brief)
        {
            if let (STREAM, Sink::Host(rule)) = (shape, brief.sink) {
                let on_entry = brief.on_entry.filter(|&(_, word)| word == Word::None);
                self.stream.on_entry.store(on_entry.map_or(0, |(rule, _)| rule + 1), Relaxed);
                self.stream.on_return.store(rule, Relaxed);
            }
            let word = (shape as u64) << 48 | u64::from(site.opens) << 32 | u64::from(site.name);
            self.sites[id].store(word, Release);
        }
    }

    pub fn shape(&self, id: usize) -> usize {
        (self.sites[id].load(Acquire) >> 48) as usize
    }

    /// Whether the site can do without a frame, as far as its own rules go.
    pub fn is_frameless(&self, id: usize) -> bool {
        let (_, opens) = self.site(id);
        let shape = self.shape(id);
        let is_alone = |brief: &Brief| {
            let can_start = brief.on_entry.is_none() || shape == STREAM;
            can_start && brief.context.is_none() && brief.key != Word::Path
        };
        opens == 0 && self.get(shape).is_some_and(is_alone)
    }

    #[inline(always)]
    fn get(&self, shape: usize) -> Option<&Brief> {
        self.shapes[shape % SHAPES].get()
    }

    /// A site's name, and the gate bits that it sets.
    #[inline(always)]
    fn site(&self, id: usize) -> (NameId, u16) {
        let site = self.sites[id % SITES].load(Relaxed);
        (site as NameId, (site >> 32) as u16)
    }
}
