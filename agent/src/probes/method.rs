//! `method-entry` and `method-return`, and with them the upkeep of the traced stack.

use std::sync::atomic::Ordering::Relaxed;

use jscript_bus::Tally;
use jscript_plan::{Field, Read, Root};

use super::{called_from, delegation, exception};
use crate::jvm::{Jni, Ref};
use crate::site::{
    self, Call, CallSite, Datum, Entered, Handle, Passed, Program, Subject, Thread, metered,
};
use crate::trace::Trace;
use crate::values::Java;

/// Returns the frame's token.
#[inline(always)]
pub fn enter<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    handle: Handle,
    passed: &'a Passed<'a>,
) -> u64 {
    let Some(site) = trace.sites.call(handle.middle()) else { return 0 };
    metered(
        trace,
        thread,
        &site.method,
        site.entry.is_heavy,
        #[inline(always)]
        |thread| {
            let entered = match thread.stack.slot.delegate().load(Relaxed) {
                0 => Entered::ByCall,
                mark => delegation::enter(trace, jni, thread, site, mark),
            };
            let mut token = 0;
            if site.has_frame {
                let start = if site.is_timed { thread.now(trace) } else { 0 };
                if !thread.stack.push(trace, handle.middle(), site, entered, start) {
                    trace.bus.count(Tally::Dropped, 1);
                    return 0;
                }
                if site.reads_cpu_time {
                    note_cpu_start(trace, thread);
                }
                token = Handle::new(handle.trace(), thread.stack.len(), handle.slot()).0;
            }
            let inputs = &site.entry.inputs;
            let call = Call {
                site,
                inputs,
                passed,
                duration: 0,
                self_time: 0,
                cpu_time: None,
                exception: None,
            };
            site::run(trace, jni, thread, &site.entry, &call);
            token
        },
    )
}

#[inline(always)]
pub fn exit<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    token: Handle,
    passed: &'a Passed<'a>,
) {
    let Some(site) = own_site(trace, thread, token) else { return };
    metered(
        trace,
        thread,
        &site.method,
        site.exit.is_heavy,
        #[inline(always)]
        |thread| {
            let call = complete(trace, thread, site, &site.exit, passed, None);
            site::run(trace, jni, thread, &site.exit, &call);
            thread.stack.pop(trace, call.duration);
        },
    );
}

pub fn unwind<'a>(
    trace: &'a Trace,
    jni: Jni<'a>,
    thread: &mut Thread,
    token: Handle,
    passed: &'a Passed<'a>,
) {
    let Some(site) = own_site(trace, thread, token) else { return };
    let exception =
        site.unwind.inputs.get(jni, passed, &Root::Exception).and_then(|java| java.object());
    metered(trace, thread, &site.method, true, |thread| {
        let mut call = complete(trace, thread, site, &site.unwind, passed, exception);
        site::run(trace, jni, thread, &site.unwind, &call);
        loop {
            let delegated =
                thread.stack.top().is_some_and(|frame| frame.entered == Entered::ByDelegation);
            thread.stack.pop(trace, call.duration);
            let Some(site) = top_site(trace, thread).filter(|_| delegated) else { return };
            // Its arguments are in a frame that we cannot reach.
            call = complete(trace, thread, site, &site.unwind, &Passed::NONE, exception);
            call.inputs = site::Inputs::NONE;
            site::fire(trace, jni, thread, &site.unwind, &call);
        }
    });
}

/// A handler begins in the token's frame.
pub fn recover(trace: &Trace, thread: &mut Thread, token: Handle) {
    own_site(trace, thread, token);
}

/// Makes the token's frame the top one, and gives its site.
#[inline(always)]
fn own_site<'t>(trace: &'t Trace, thread: &mut Thread, token: Handle) -> Option<&'t CallSite> {
    if thread.stack.len() != token.middle() {
        if thread.stack.len() < token.middle() {
            return None;
        }
        thread.stack.lose_above(trace, token.middle());
    }
    top_site(trace, thread)
}

#[inline(always)]
fn top_site<'t>(trace: &'t Trace, thread: &Thread) -> Option<&'t CallSite> {
    trace.sites.call(thread.stack.top()?.site as usize)
}

/// Stops the top frame's clocks.
#[inline(always)]
fn complete<'a>(
    trace: &Trace,
    thread: &mut Thread,
    site: &'a CallSite,
    program: &'a Program,
    passed: &'a Passed<'a>,
    exception: Option<Ref<'a>>,
) -> Call<'a> {
    let top = thread.stack.top().filter(|_| site.is_timed);
    let (duration, in_callees) =
        top.map_or((0, 0), |top| (top.duration(trace, thread.now(trace)), top.in_callees));
    thread.stack.complete(duration);
    let cpu_time = if site.reads_cpu_time { cpu_since_start(trace, thread) } else { None };
    let self_time = duration - in_callees;
    Call { site, inputs: &program.inputs, passed, duration, self_time, cpu_time, exception }
}

#[cold]
fn note_cpu_start(trace: &Trace, thread: &mut Thread) {
    let depth = thread.stack.len();
    let starts = &mut thread.rare().cpu_starts;
    starts.truncate(starts.partition_point(|&(at, _)| at < depth));
    starts.extend(trace.tool.current_cpu_time().map(|now| (depth, now)));
}

#[cold]
fn cpu_since_start(trace: &Trace, thread: &mut Thread) -> Option<u64> {
    let depth = thread.stack.len();
    let starts = &thread.rare().cpu_starts;
    let at = starts.binary_search_by_key(&depth, |&(at, _)| at).ok()?;
    trace.tool.current_cpu_time()?.checked_sub(starts[at].1)
}

impl<'a> Subject<'a> for Call<'a> {
    fn read(&self, trace: &'a Trace, jni: Jni<'a>, read: &Read) -> Option<Datum<'a>> {
        let Read::Field(field) = *read else { return None };
        Some(match field {
            Field::Duration => Datum::of(self.duration as i64),
            Field::SelfTime => Datum::of(self.self_time as i64),
            Field::CpuTime => Datum::of(self.cpu_time.map(|nanos| nanos as i64)),
            Field::CalledFrom => Datum::Value(called_from::caller(trace, jni)),
            Field::Thrown | Field::Message => exception::field(trace, jni, self.exception, field),
            _ => return self.site.method.field(field),
        })
    }

    fn root(&self, jni: Jni<'a>, root: &Root) -> Option<Java<'a>> {
        match root {
            Root::Exception => Some(Java::of(self.exception, false)),
            _ => self.inputs.get(jni, self.passed, root),
        }
    }
}
