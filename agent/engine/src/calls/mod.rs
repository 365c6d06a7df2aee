//! `method-entry` and `method-return`, and with them the upkeep of the traced stack.

mod delegation;
mod suspending;

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Tally;
use jscript_plan::Root;

use crate::engine::Engine;
use crate::handle::Handle;
use crate::inputs::{Inputs, Primitives};
use crate::program::Program;
use crate::rules::{self, Call, CallEvent};
use crate::sites::CallSite;
use crate::tasks;
use crate::thread::{Entered, Thread, metered};
pub use delegation::{Innermost, check_delegation};
pub use suspending::{OpenCall, suspend};

/// Returns the frame's token.
#[inline(always)]
pub fn enter<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    handle: Handle,
    event: &'a impl CallEvent<'a>,
) -> u64 {
    let Some(site) = engine.sites.call(handle.middle()) else { return 0 };
    let program = site.entry.variant(handle.shape());
    metered(
        engine,
        thread,
        &site.method,
        program.is_heavy,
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
                if site.later.is_some() {
                    tasks::entered(engine, thread, site, &|| event.cpu_time());
                }
                token = Handle::new(handle.trace(), thread.stack.len(), handle.slot()).0;
            }
            let primitives = event.primitives();
            let call = Call::new(site, primitives, event);
            rules::run(engine, thread, program, &call);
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
    let program = site.exit.variant(token.shape());
    metered(
        engine,
        thread,
        &site.method,
        program.is_heavy,
        #[inline(always)]
        |thread| {
            let call = complete(engine, thread, site, event.primitives(), event);
            finish(engine, thread, program, &call);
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
        let delegates = |thread: &Thread| {
            thread.stack.top().is_some_and(|frame| frame.entered == Entered::ByDelegation)
        };
        let mut ends_caller = delegates(thread);
        let call = complete(engine, thread, first, event.primitives(), event);
        finish(engine, thread, &first.unwind, &call);
        while let Some(site) = top_site(engine, thread).filter(|_| ends_caller) {
            ends_caller = delegates(thread);
            // Its arguments are in a frame that we cannot reach.
            let inputs = &first.unwind.inputs.only(&Root::Exception);
            let call = complete(engine, thread, site, &Primitives::NONE, event);
            finish_slowly(engine, thread, &site.unwind, inputs, &call);
        }
    });
}

/// Runs the rules of the top frame, which is complete, and pops it.
#[inline(always)]
fn finish<'a>(engine: &'a Engine, thread: &mut Thread, program: &Program, call: &Call<'_, 'a>) {
    if thread.stack.is_at_boundary() && (call.queued.is_some() || call.site.later.is_some()) {
        if let Some(task) = thread.stack.top_lasting().filter(|call| call.is_task) {
            tasks::charge_root(engine, thread, task, &|| call.event.cpu_time());
        }
        return finish_slowly(engine, thread, program, &program.inputs, call);
    }
    rules::run(engine, thread, program, call);
    thread.stack.pop(engine, call.duration);
}

/// The same for any call, such as one that other threads have a part in.
#[inline(never)]
fn finish_slowly<'a>(
    engine: &'a Engine,
    thread: &mut Thread,
    program: &Program,
    inputs: &Inputs,
    call: &Call<'_, 'a>,
) {
    thread.stack.gather_top(engine);
    program.steps.iter().for_each(|step| rules::fire_step(engine, thread, inputs, step, 0, call));
    if let Some(task) = thread.stack.top_lasting().filter(|call| call.is_task).cloned() {
        tasks::returned(engine, thread, &task, inputs, call);
    }
    thread.stack.pop(engine, call.duration);
}

/// A handler begins in the token's frame.
pub fn recover(engine: &Engine, thread: &mut Thread, token: Handle) {
    own_site(engine, thread, token);
}

/// Makes the token's frame the top one, and gives its site.
#[inline(always)]
pub fn own_site<'t>(
    engine: &'t Engine,
    thread: &mut Thread,
    token: Handle,
) -> Option<&'t CallSite> {
    if thread.stack.len() != token.middle() {
        if thread.stack.len() < token.middle() {
            return None;
        }
        lose_above(engine, thread, token.middle());
    }
    top_site(engine, thread)
}

/// Ends whatever began above this depth, and was not seen to end.
#[cold]
fn lose_above(engine: &Engine, thread: &mut Thread, depth: usize) {
    while thread.stack.base() >= depth.max(1) {
        tasks::end(engine, thread, thread.stack.pieces().len() - 1, &|| None);
    }
    thread.stack.lose_above(engine, depth);
}

#[inline(always)]
fn top_site<'t>(engine: &'t Engine, thread: &Thread) -> Option<&'t CallSite> {
    engine.sites.call(thread.stack.top()?.site as usize)
}

/// Stops the top frame's clocks.
#[inline(always)]
fn complete<'e, 'a>(
    engine: &Engine,
    thread: &mut Thread,
    site: &'a CallSite,
    primitives: &'e Primitives,
    event: &'e dyn CallEvent<'a>,
) -> Call<'e, 'a> {
    let top = thread.stack.top().filter(|_| site.is_timed);
    let (duration, in_callees) =
        top.map_or((0, 0), |top| (top.duration(engine, thread.now(engine)), top.in_callees));
    let queued = thread.stack.take_wait();
    thread.stack.complete(duration, queued);
    let cpu_time = if site.reads_cpu_time { cpu_since_start(thread, event) } else { None };
    let self_time = duration - in_callees;
    Call { site, primitives, duration, self_time, cpu_time, queued, event }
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
