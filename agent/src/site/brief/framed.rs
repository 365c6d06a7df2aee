//! Timing a call on the traced stack.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Shortcut;

use super::{Ended, TREE, Word};
use crate::site::{Entered, Handle, Thread};
use crate::trace::{Trace, cycles};

#[inline(always)]
fn is_delegating(thread: &Thread) -> bool {
    thread.stack.slot.delegate().load(Relaxed) != 0
}

/// As [`enter_lean`], for a site whose shape is [`TREE`].
#[inline(always)]
pub fn enter_tree(trace: &Trace, thread: &mut Thread, handle: Handle, ticks: u64) -> Option<u64> {
    let (name, opens) = trace.sites.briefs.site(handle.middle());
    if !thread.stack.is_within_reach() || thread.stack.would_open(opens) || is_delegating(thread) {
        return None;
    }
    let parent = thread.stack.top().map(|below| below.node).filter(|&node| node != 0)?;
    let node = trace.paths.as_ref()?.known_child(parent, name)?;
    thread.stack.push_plain(handle.middle(), name, node, thread.meter.at(ticks));
    Some(handle.with_depth(thread.stack.len(), true).0)
}

/// The frame's token, or `None`.
#[inline(always)]
pub fn enter_lean(trace: &Trace, thread: &mut Thread, handle: Handle, ticks: u64) -> Option<u64> {
    let brief = trace.sites.briefs.get(handle.shape())?;
    let (name, opens) = trace.sites.briefs.site(handle.middle());
    if !thread.stack.can_push_briefly() || thread.stack.would_open(opens) || is_delegating(thread) {
        return None;
    }
    let (is_in_scope, mut node) = (brief.is_in_scope(thread, 1), 0);
    if is_in_scope && brief.key == Word::Path {
        let parent = thread.stack.top().map(|below| below.node).filter(|&node| node != 0)?;
        node = trace.paths.as_ref()?.known_child(parent, name)?;
    }
    brief.announce_lean(thread, || name)?;
    thread.stack.push_plain(handle.middle(), name, node, thread.meter.at(ticks));
    Some(handle.with_depth(thread.stack.len(), is_in_scope).0)
}

/// The frame's token, or `None`.
#[inline(always)]
pub fn enter_full(trace: &Trace, thread: &mut Thread, handle: Handle, ticks: u64) -> Option<u64> {
    let brief = trace.sites.briefs.get(handle.shape())?;
    let (name, opens) = trace.sites.briefs.site(handle.middle());
    if !thread.stack.can_push_briefly() || is_delegating(thread) {
        return None;
    }
    let start = thread.meter.at(ticks);
    thread.stack.push_frame(trace, handle.middle(), name, opens, Entered::ByCall, start);
    let (depth, is_in_scope) = (thread.stack.len(), brief.is_in_scope(thread, 0));
    if is_in_scope && handle.shape() == TREE {
        thread.stack.reach(brief.context, brief.depth.end_from(1));
    }
    let needs_node = is_in_scope && brief.key == Word::Path;
    let token = match needs_node && thread.stack.cached_node(trace).is_none() {
        false => handle.with_depth(depth, is_in_scope),
        true => Handle::new(handle.trace(), depth, handle.slot()),
    };
    brief.announce_full(trace, thread, name);
    Some(token.0)
}

/// `None` unless the token's frame is the top one.
#[inline(always)]
fn ended(trace: &Trace, thread: &Thread, token: Handle, ticks: u64) -> Option<Ended> {
    let frame = thread.stack.top().filter(|_| thread.stack.len() == token.middle())?;
    let duration = frame.duration(trace, thread.meter.at(ticks)) as i64;
    Some(Ended { site: frame.site, node: frame.node, duration })
}

/// As [`exit_lean`], for a token whose shape is [`TREE`].
#[inline(always)]
pub fn exit_tree(trace: &Trace, thread: &mut Thread, token: Handle, ticks: u64) -> Option<()> {
    let Ended { node, duration, .. } = ended(trace, thread, token, ticks)?;
    if token.is_in_scope() {
        trace.tables.try_add(&mut thread.writer, Shortcut { table: TREE, id: node }, duration)?;
    }
    thread.stack.pop_frame(duration as u64);
    Some(())
}

#[inline(always)]
pub fn exit_lean(trace: &Trace, thread: &mut Thread, token: Handle, ticks: u64) -> Option<()> {
    let ended = ended(trace, thread, token, ticks)?;
    if token.is_in_scope() {
        trace.sites.briefs.get(token.shape())?.report_lean(trace, thread, token.shape(), ended)?;
    }
    thread.stack.pop_frame(ended.duration as u64);
    Some(())
}

#[inline(always)]
pub fn exit_full(trace: &Trace, thread: &mut Thread, token: Handle, ticks: u64) -> Option<()> {
    let brief = trace.sites.briefs.get(token.shape())?;
    let ended = ended(trace, thread, token, ticks)?;
    thread.stack.pop_frame(ended.duration as u64);
    if token.is_in_scope() {
        brief.report_full(trace, thread, token.shape(), ended);
    }
    Some(())
}

/// Enters as a probe does that is not being timed. `None` if that takes the general path.
#[inline(never)]
pub fn enter(trace: &Trace, thread: &mut Thread, handle: Handle) -> Option<u64> {
    let ticks = (handle.shape() != 0).then(cycles)?;
    let lean = match handle.shape() {
        TREE => enter_tree(trace, thread, handle, ticks),
        _ => enter_lean(trace, thread, handle, ticks),
    };
    lean.or_else(|| enter_full(trace, thread, handle, ticks))
}

/// As [`enter`].
#[inline(never)]
pub fn exit(trace: &Trace, thread: &mut Thread, token: Handle) -> Option<()> {
    let ticks = (token.shape() != 0).then(cycles)?;
    let lean = match token.shape() {
        TREE => exit_tree(trace, thread, token, ticks),
        _ => exit_lean(trace, thread, token, ticks),
    };
    lean.or_else(|| exit_full(trace, thread, token, ticks))
}
