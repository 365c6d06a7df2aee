//! `method-entry` and `method-return`, and with them the upkeep of the traced stack.

mod delegation;

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Tally;
use jscript_plan::Root;

use crate::engine::Engine;
use crate::handle::Handle;
use crate::inputs::Primitives;
use crate::rules::{self, Call, CallEvent};
use crate::sites::CallSite;
use crate::thread::{Entered, Thread, metered};
pub use delegation::{Innermost, check_delegation};

/// Returns the frame's token.
#[inline(always)]
pub fn enter<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    handle: Handle,
    event: &'a impl CallEvent<'a>,
) -> u64 {
    let Some(site) = engine.sites.call(handle.middle()) else { return 0 };
    metered(
        engine,
        thread,
        &site.method,
        site.entry.is_heavy,
        #[inline(always)]
        |thread| {
            let entered = match thread.stack.slot.delegate().load(Relaxed) {
                0 => Entered::ByCall,
                mark => delegation::enter(engine, thread, site, mark, event),
            };
            let mut token = 0;
            if site.has_frame {
                let start = if site.is_timed { thread.now(engine) } else { 0 };
                if !thread.stack.push(engine, handle.middle(), site, entered, start) {
                    engine.bus.count(Tally::Dropped, 1);
                    return 0;
                }
                if site.reads_cpu_time {
                    note_cpu_start(thread, event);
                }
                token = Handle::new(handle.trace(), thread.stack.len(), handle.slot()).0;
            }
            let primitives = event.primitives();
            let call = Call { site, primitives, duration: 0, self_time: 0, cpu_time: None, event };
            rules::run(engine, thread, &site.entry, &call);
            token
        },
    )
}

#[inline(always)]
pub fn exit<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    token: Handle,
    event: &'a impl CallEvent<'a>,
) {
    let Some(site) = own_site(engine, thread, token) else { return };
    metered(
        engine,
        thread,
        &site.method,
        site.exit.is_heavy,
        #[inline(always)]
        |thread| {
            let call = complete(engine, thread, site, event.primitives(), event);
            rules::run(engine, thread, &site.exit, &call);
            thread.stack.pop(engine, call.duration);
        },
    );
}

/// An exception ends the token's frame.
pub fn unwind<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    token: Handle,
    event: &'a impl CallEvent<'a>,
) {
    let Some(first) = own_site(engine, thread, token) else { return };
    metered(engine, thread, &first.method, true, |thread| {
        let mut call = complete(engine, thread, first, event.primitives(), event);
        rules::run(engine, thread, &first.unwind, &call);
        loop {
            let delegated =
                thread.stack.top().is_some_and(|frame| frame.entered == Entered::ByDelegation);
            thread.stack.pop(engine, call.duration);
            let Some(site) = top_site(engine, thread).filter(|_| delegated) else { return };
            // Its arguments are in a frame that we cannot reach.
            let inputs = &first.unwind.inputs.only(&Root::Exception);
            call = complete(engine, thread, site, &Primitives::NONE, event);
            for step in &site.unwind.steps {
                rules::fire_step(engine, thread, inputs, step, 0, &call);
            }
        }
    });
}

/// A handler begins in the token's frame.
pub fn recover(engine: &Engine, thread: &mut Thread, token: Handle) {
    own_site(engine, thread, token);
}

/// Makes the token's frame the top one, and gives its site.
#[inline(always)]
fn own_site<'t>(engine: &'t Engine, thread: &mut Thread, token: Handle) -> Option<&'t CallSite> {
    if thread.stack.len() != token.middle() {
        if thread.stack.len() < token.middle() {
            return None;
        }
        thread.stack.lose_above(engine, token.middle());
    }
    top_site(engine, thread)
}

#[inline(always)]
fn top_site<'t>(engine: &'t Engine, thread: &Thread) -> Option<&'t CallSite> {
    engine.sites.call(thread.stack.top()?.site as usize)
}

/// Stops the top frame's clocks.
#[inline(always)]
fn complete<'a>(
    engine: &Engine,
    thread: &mut Thread,
    site: &'a CallSite,
    primitives: &'a Primitives,
    event: &'a dyn CallEvent<'a>,
) -> Call<'a> {
    let top = thread.stack.top().filter(|_| site.is_timed);
    let (duration, in_callees) =
        top.map_or((0, 0), |top| (top.duration(engine, thread.now(engine)), top.in_callees));
    thread.stack.complete(duration);
    let cpu_time = if site.reads_cpu_time { cpu_since_start(thread, event) } else { None };
    let self_time = duration - in_callees;
    Call { site, primitives, duration, self_time, cpu_time, event }
}

#[cold]
fn note_cpu_start(thread: &mut Thread, event: &dyn CallEvent) {
    let depth = thread.stack.len();
    let starts = &mut thread.rare().cpu_starts;
    starts.truncate(starts.partition_point(|&(at, _)| at < depth));
    starts.extend(event.cpu_time().map(|now| (depth, now)));
}

#[cold]
fn cpu_since_start(thread: &mut Thread, event: &dyn CallEvent) -> Option<u64> {
    let depth = thread.stack.len();
    let starts = &thread.rare().cpu_starts;
    let at = starts.binary_search_by_key(&depth, |&(at, _)| at).ok()?;
    event.cpu_time()?.checked_sub(starts[at].1)
}
