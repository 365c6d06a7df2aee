//! The sites that the fast path serves, and what it needs to know of their rules.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jscript_bus::{NameId, SHORTCUTS};
use jscript_plan::{CALLS_GATE, ContextId, Field, Read};

use super::{CallSite, Later};
use crate::handle::SITES;
use crate::program::compiled::{Action, Integer, Part, Range, Sink};

const SHAPES: usize = SHORTCUTS;

// The first numbers are kept for the commonest shapes. The helper class repeats them.
/// For a site, no shape. For an instance of the fast path, whichever the handle names.
pub const ANY: usize = 0;
/// Puts every duration in scope under its path.
pub const TREE: usize = 1;
/// Puts every duration in a histogram, by name or by nothing.
pub const HISTOGRAM: usize = 2;
/// Sends every duration to the host.
pub const STREAM: usize = 3;

/// At most one rule on each side: on entry an untested event; on return an event or an aggregation,
/// tested on the call's depth and task in one context, and on its duration.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub on_entry: Option<(u32, Word)>,
    pub context: Option<ContextId>,
    pub depth: Range,
    pub task: Range,
    pub duration: Range,
    pub key: Word,
    pub sink: Sink,
    pub kind: SinkKind,
    /// The rule that sends, for [`SinkKind::Host`].
    pub rule: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SinkKind {
    Count,
    Durations,
    Samples,
    Host,
    /// On entry too.
    Stamp,
}

/// The one word of a key or an event, if it has any.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Word {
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
}

impl Shape {
    fn new(site: &CallSite) -> Option<Self> {
        // The fast path ends a call by an exception just as by a return.
        let reads_no_outcome = |later: &Later| {
            use Field::{Message, Thrown};
            let is_outcome =
                |it: &Read| matches!(it, Read::Field(Thrown | Message) | Read::Target { .. });
            !later.suspends && !later.read_at_return.iter().any(is_outcome)
        };
        let is_alone =
            site.opens & CALLS_GATE == 0 && site.later.as_deref().is_none_or(reads_no_outcome);
        let is_plain = site.is_timed && !site.reads_cpu_time && is_alone;
        let has_no_inputs = site.entry.inputs.is_empty() && site.exit.inputs.is_empty();
        let [step] = &*site.exit.steps else { return None };
        let action = step.action.as_ref().filter(|_| is_plain && has_no_inputs)?;
        let is_stamp = |it: &Action| matches!(it.sink, Sink::Stamp { .. });
        let on_entry = match &*site.entry.steps {
            [] => None,
            [step] if step.action.as_ref().is_some_and(is_stamp) => None,
            [step] if step.conjuncts.is_empty() => match step.action.as_ref()? {
                action @ Action { sink: Sink::Host { rule }, .. } => {
                    Some((*rule, Word::of(action).filter(|&word| word != Word::Path)?))
                }
                _ => return None,
            },
            _ => return None,
        };
        // Which rule stamps a plain return makes no difference, so all share one shape.
        let any_stamp = is_stamp(action).then_some(Sink::Stamp { rule: 0, is_exit: true });
        let (key, sink) = (Word::of(action)?, any_stamp.unwrap_or(action.sink));
        let (kind, rule) = match sink {
            Sink::Host { rule } => (SinkKind::Host, rule),
            Sink::Stamp { .. } => (SinkKind::Stamp, 0),
            Sink::Row { value: None, .. } => (SinkKind::Count, 0),
            Sink::Row { value: Some(Integer::Duration), buckets: None, .. } => {
                (SinkKind::Durations, 0)
            }
            Sink::Row { value: Some(Integer::Duration), .. } => (SinkKind::Samples, 0),
            _ => return None,
        };
        let mut shape = Shape {
            on_entry,
            context: None,
            depth: Range::ALL,
            task: Range::ALL,
            duration: Range::ALL,
            key,
            sink,
            kind,
            rule,
        };
        for test in &step.tests {
            let mut is_in = |context| *shape.context.get_or_insert(context) == context;
            let range = match test.integer {
                Integer::Duration => &mut shape.duration,
                Integer::DepthFrom(context) if is_in(context) => &mut shape.depth,
                Integer::Task(context) if is_in(context) => &mut shape.task,
                _ => return None,
            };
            *range = range.and(test.range)?;
        }
        Some(shape)
    }

    /// The number that is kept for its shape, if there is one.
    fn kept_number(&self, site: &CallSite) -> Option<usize> {
        // In a tree's scope its context is open already, so such a site opens nothing there.
        let opens_no_other = site.opens & !self.context.map_or(0, |context| 1 << context) == 0;
        match (self.kind, self.key) {
            _ if self.duration != Range::ALL => None,
            (SinkKind::Host, Word::Duration) => Some(STREAM),
            _ if self.on_entry.is_some() => None,
            (SinkKind::Durations, Word::Path) if opens_no_other => Some(TREE),
            (SinkKind::Samples, Word::None | Word::Name) => Some(HISTOGRAM),
            _ => None,
        }
    }
}

pub struct Shapes {
    /// For each site, from the low bits up: its name, the gate bits that it sets, and its shape.
    sites: Box<[AtomicU64; SITES]>,
    shapes: [OnceLock<Shape>; SHAPES],
}

impl Default for Shapes {
    fn default() -> Self {
        // Zeroed pages cost nothing until they are written.
        Shapes { sites: bytemuck::zeroed_box(), shapes: Default::default() }
    }
}

impl Shapes {
    pub(super) fn add(&self, id: usize, site: &CallSite) {
        let Some(shape) = Shape::new(site) else { return };
        let mut numbers = shape.kept_number(site).into_iter().chain(STREAM + 1..SHAPES);
        if let Some(number) = numbers.find(|&at| *self.shapes[at].get_or_init(|| shape) == shape) {
            let word = (number as u64) << 48 | u64::from(site.opens) << 32 | u64::from(site.name);
            self.sites[id].store(word, Release);
        }
    }

    /// The number of the site's shape.
    pub fn of(&self, id: usize) -> usize {
        (self.sites[id].load(Acquire) >> 48) as usize
    }

    /// Whether the site can do without a frame, as far as its own rules go.
    pub fn is_frameless(&self, id: usize) -> bool {
        let ((_, opens), number) = (self.site(id), self.of(id));
        let is_alone = |shape: &Shape| {
            let can_start = shape.on_entry.is_none() || number == STREAM;
            can_start && shape.context.is_none() && shape.key != Word::Path
        };
        opens == 0 && self.get(number).is_some_and(is_alone)
    }

    #[inline(always)]
    pub(crate) fn get(&self, number: usize) -> Option<&Shape> {
        self.shapes[number % SHAPES].get()
    }

    /// A site's name, and the gate bits that it sets.
    #[inline(always)]
    pub(crate) fn site(&self, id: usize) -> (NameId, u16) {
        let site = self.sites[id % SITES].load(Relaxed);
        (site as NameId, (site >> 32) as u16)
    }
}
