//! Timing a call on the traced stack. `now` is the thread's own time.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Shortcut;

use super::{Done, Ended, TREE, Word};
use crate::site::stack::Frame;
use crate::site::{Entered, Handle, Thread};
use crate::trace::Trace;

#[inline(always)]
fn delegation_mark(thread: &Thread) -> u64 {
    thread.stack.slot.delegate().load(Relaxed)
}

/// As [`enter_lean`], for a site whose shape is [`TREE`].
#[inline(always)]
pub fn enter_tree(trace: &Trace, thread: &mut Thread, handle: Handle, now: i64) -> Option<Done> {
    if !thread.stack.is_within_reach() || delegation_mark(thread) != 0 {
        return None;
    }
    let (name, _) = trace.sites.briefs.site(handle.middle());
    let parent = thread.stack.top_node()?;
    let node = trace.paths.as_ref()?.known_child(parent, name)?;
    let depth = thread.stack.push_plain(handle.middle(), name, node, now)?;
    Some(Done::entry(handle, handle.with_depth(depth, true).0))
}

#[inline(always)]
pub fn enter_lean(trace: &Trace, thread: &mut Thread, handle: Handle, now: i64) -> Option<Done> {
    let brief = trace.sites.briefs.get(handle.shape())?;
    let (name, opens) = trace.sites.briefs.site(handle.middle());
    let is_plain = !thread.stack.would_open(opens) && delegation_mark(thread) == 0;
    if !(thread.stack.can_push_briefly() && is_plain) {
        return None;
    }
    let (is_in_scope, mut node) = (brief.is_in_scope(thread, 1), 0);
    if is_in_scope && brief.key == Word::Path {
        let parent = thread.stack.top_node()?;
        node = trace.paths.as_ref()?.known_child(parent, name)?;
    }
    brief.announce_lean(thread, || name)?;
    let depth = thread.stack.push_plain(handle.middle(), name, node, now)?;
    Some(Done::entry(handle, handle.with_depth(depth, is_in_scope).0))
}

#[inline(always)]
pub fn enter_full(trace: &Trace, thread: &mut Thread, handle: Handle, now: i64) -> Option<Done> {
    let brief =
        trace.sites.briefs.get(handle.shape()).filter(|_| thread.stack.can_push_briefly())?;
    let (name, opens) = trace.sites.briefs.site(handle.middle());
    let entered = match delegation_mark(thread) {
        0 => Entered::ByCall,
        mark if mark == u64::from(trace.sites.call(handle.middle())?.delegation_mark) => {
            thread.stack.slot.delegate().store(0, Relaxed);
            Entered::ByDelegation
        }
        _ => return None,
    };
    thread.stack.push_frame(trace, handle.middle(), name, opens, entered, now);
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
    Some(Done::entry(handle, token.0))
}

#[inline(always)]
fn ended(trace: &Trace, frame: &Frame, now: i64) -> Ended {
    Ended { site: frame.site, node: frame.node, duration: frame.duration(trace, now) as i64 }
}

/// As [`exit_lean`], for a token whose shape is [`TREE`] and whose frame is in scope.
#[inline(always)]
pub fn exit_tree(trace: &Trace, thread: &mut Thread, token: Handle, now: i64) -> Option<Done> {
    let site = thread.stack.pop_plain(token.depth_if_in_scope_of(TREE), |frame| {
        let Ended { node, duration, .. } = ended(trace, frame, now);
        trace.tables.try_add(&mut thread.writer, Shortcut { table: TREE, id: node }, duration)?;
        Some(duration as u64)
    });
    site.map(Done::exit)
}

#[inline(always)]
pub fn exit_lean(trace: &Trace, thread: &mut Thread, token: Handle, now: i64) -> Option<Done> {
    let brief = trace.sites.briefs.get(token.shape())?;
    let site = thread.stack.pop_plain(
        token.middle(),
        #[inline(always)]
        |frame| {
            let ended = ended(trace, frame, now);
            if token.is_in_scope() {
                let outlets = (&mut thread.writer, &mut thread.sender);
                brief.report_lean(trace, outlets, token.shape(), ended)?;
            }
            Some(ended.duration as u64)
        },
    );
    site.map(Done::exit)
}

#[inline(always)]
pub fn exit_full(trace: &Trace, thread: &mut Thread, token: Handle, now: i64) -> Option<Done> {
    let brief = trace.sites.briefs.get(token.shape())?;
    let frame = thread.stack.top().filter(|_| thread.stack.len() == token.middle())?;
    let ended = ended(trace, frame, now);
    thread.stack.pop_frame(ended.duration as u64);
    let outlets = (&mut thread.writer, &mut thread.sender);
    if token.is_in_scope() && brief.report_lean(trace, outlets, token.shape(), ended).is_none() {
        brief.report_full(trace, thread, token.shape(), ended);
    }
    Some(Done::exit(ended.site))
}
