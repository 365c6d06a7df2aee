//! Timing calls, the commonest job, in as few steps as it can take.
//!
//! Reading the cycle counter is the floor of a timed probe, but the instructions that follow it run
//! while it does. So a site whose rules have the shape of a [`Brief`] says so in its handle, reads
//! the counter before anything else, and then does little. Whatever is unusual about a call, such as
//! a lost frame, sends it down the general path in `probes::method` before anything has changed.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use jscript_bus::{NameId, RecordHead, encode};
use jscript_plan::ContextId;

use super::quick::{Action, Integer, Part, Range, Target};
use super::{CALLS_GATE, CallSite, Entered, Handle, SITES, Thread, output};
use crate::trace::{Trace, cycles};

/// Shapes are numbered from 1; 0 is a site that is not brief.
const SHAPES: usize = 8;
/// The number that is kept for a shape that puts every duration in scope under its path.
pub const TREE: usize = 1;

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
        if !matches!(
            target,
            Target::Host { .. } | Target::Row { value: None | Some(Integer::Duration), .. }
        ) {
            return None;
        }
        let mut brief = Brief {
            on_entry,
            context: None,
            depth: Range::ALL,
            task: Range::ALL,
            duration: Range::ALL,
            key,
            target,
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

    fn is_tree(&self) -> bool {
        let takes_durations =
            matches!(self.target, Target::Row { value: Some(_), buckets: None, .. });
        takes_durations
            && self.key == Word::Path
            && self.duration == Range::ALL
            && self.on_entry.is_none()
    }

    /// Whether the top frame passes the tests that do not need its duration.
    #[inline(always)]
    fn is_in_scope(&self, thread: &Thread) -> bool {
        self.context.is_none_or(|context| {
            let (depth, task) = thread.stack.depth_and_task(context);
            self.depth.contains(depth as i64) & self.task.contains(task as i64)
        })
    }
}

/// The sites that are brief, and their shapes.
pub struct Briefs {
    /// For each site, from the low bits up: its name, the gate bits that it sets, and its shape.
    sites: Box<[AtomicU64; SITES]>,
    shapes: [OnceLock<Brief>; SHAPES],
}

impl Default for Briefs {
    fn default() -> Self {
        // Zeroed pages cost nothing until they are written.
        let sites: Box<[_]> = vec![0; SITES].into_iter().map(AtomicU64::new).collect();
        Briefs { sites: sites.try_into().expect("one for each site"), shapes: Default::default() }
    }
}

impl Briefs {
    pub fn add(&self, id: usize, site: &CallSite) {
        let Some(brief) = Brief::new(site) else { return };
        let first = if brief.is_tree() { TREE } else { TREE + 1 };
        if let Some(shape) =
            (first..SHAPES).find(|&shape| *self.shapes[shape].get_or_init(|| brief) == brief)
        {
            let word = (shape as u64) << 48 | u64::from(site.opens) << 32 | u64::from(site.name);
            self.sites[id].store(word, Release);
        }
    }

    pub fn shape(&self, id: usize) -> usize {
        (self.sites[id].load(Acquire) >> 48) as usize
    }

    #[inline(always)]
    fn get<const IS_TREE: bool>(&self, handle: Handle) -> Option<&Brief> {
        self.shapes[if IS_TREE { TREE } else { handle.shape() % SHAPES }].get()
    }
}

/// The frame's token; `None` if the call must take the general path.
#[inline(always)]
pub fn enter<const IS_TREE: bool>(
    trace: &Trace,
    thread: &mut Thread,
    handle: Handle,
    ticks: u64,
) -> Option<u64> {
    let brief = trace.sites.briefs.get::<IS_TREE>(handle)?;
    if !thread.stack.can_push_briefly() || thread.slot.delegate().load(Relaxed) != 0 {
        return None;
    }
    let site = trace.sites.briefs.sites[handle.middle()].load(Relaxed);
    let (name, opens) = (site as NameId, (site >> 32) as u16);
    let start = thread.meter.at(ticks);
    thread.stack.push_frame(trace, handle.middle(), name, opens, Entered::ByCall, start);
    let (depth, is_in_scope) = (thread.stack.len(), brief.is_in_scope(thread));
    let needs_node = is_in_scope && (IS_TREE || brief.key == Word::Path);
    let token = match needs_node && thread.stack.cached_node(trace).is_none() {
        false => handle.with_depth(depth, is_in_scope),
        true => Handle::new(handle.trace(), depth, handle.slot()),
    };
    match brief.on_entry.filter(|_| !IS_TREE) {
        None => {}
        Some((rule, Word::None)) => output::send(trace, thread, RecordHead::Rule(rule), &[]),
        Some((rule, _)) => {
            output::send(trace, thread, RecordHead::Rule(rule), &[encode::name(name)])
        }
    }
    Some(token.0)
}

/// `None` if the call must take the general path.
#[inline(always)]
pub fn exit<const IS_TREE: bool>(
    trace: &Trace,
    thread: &mut Thread,
    token: Handle,
    ticks: u64,
) -> Option<()> {
    let brief = trace.sites.briefs.get::<IS_TREE>(token)?;
    let frame = thread.stack.top().filter(|_| thread.stack.len() == token.middle())?;
    let (name, node, duration) =
        (frame.name, frame.node, frame.duration(trace, thread.meter.at(ticks)));
    thread.stack.pop_frame(duration);
    match (brief.key, &brief.target) {
        _ if !token.is_in_scope() => {}
        (_, &Target::Row { head, .. }) if IS_TREE => {
            output::aggregate_at_node(trace, thread, head, node, duration)
        }
        _ if IS_TREE || !brief.duration.contains(duration as i64) => {}
        (Word::None, target) => target.finish(trace, thread, &[], duration as i64),
        (key, target) => {
            let word = match key {
                Word::Name => encode::name(name),
                Word::Path => encode::node(node),
                _ => encode::small_int(duration as i64).unwrap_or_default(),
            };
            target.finish(trace, thread, &[word], duration as i64);
        }
    }
    Some(())
}

/// As [`enter`], for a handle of any shape.
#[inline(never)]
pub fn enter_any(trace: &Trace, thread: &mut Thread, handle: Handle) -> Option<u64> {
    match handle.shape() {
        0 => None,
        TREE => enter::<true>(trace, thread, handle, cycles()),
        _ => enter::<false>(trace, thread, handle, cycles()),
    }
}

/// As [`exit`], for a token of any shape.
#[inline(never)]
pub fn exit_any(trace: &Trace, thread: &mut Thread, token: Handle) -> Option<()> {
    match token.shape() {
        0 => None,
        TREE => exit::<true>(trace, thread, token, cycles()),
        _ => exit::<false>(trace, thread, token, cycles()),
    }
}
