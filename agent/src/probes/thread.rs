//! `thread-start` and `thread-end`. A thread's end also frees its state.

use jscript_plan::{Plan, Probe, Value};

use crate::jvm::{Event, Field, Jni, Ref, Tool};
use crate::site::{self, Program};
use crate::trace::Trace;

pub struct ThreadProbes {
    /// Read in place of `getId`, which a subclass can override.
    tid: Field,
    start: Program,
    end: Program,
}

impl ThreadProbes {
    pub fn new(jni: Jni, tool: &Tool, plan: &Plan) -> Result<Self, String> {
        let class = tool.current_thread(jni).and_then(|thread| jni.class_of(thread));
        let tid = class
            .and_then(|class| tool.fields(class).into_iter().find(|field| &*field.name == "tid"));
        Ok(ThreadProbes {
            tid: tid.ok_or(
                "this JVM's threads have no `tid` field; only HotSpot 8 and later can be traced",
            )?,
            start: Program::of(plan, |probe| probe == Probe::ThreadStart),
            end: Program::of(plan, |probe| probe == Probe::ThreadEnd),
        })
    }

    pub fn tid(&self, jni: Jni, thread: Ref) -> Option<u64> {
        match jni.primitive_field(thread, &self.tid) {
            Value::Int(tid) => Some(tid as u64),
            _ => None,
        }
    }

    pub fn current_tid(&self, tool: &Tool, jni: Jni) -> Option<u64> {
        self.tid(jni, tool.current_thread(jni)?)
    }
}

pub(super) fn start(trace: &Trace) -> Result<(), String> {
    let enable = |platform, r#virtual| {
        // JDKs before 21 have no virtual threads.
        let _ = trace.tool.enable(r#virtual);
        trace.tool.enable(platform).map_err(|error| error.to_string())
    };
    if !trace.probes.threads.start.is_empty() {
        enable(Event::ThreadStart, Event::VirtualThreadStart)?;
    }
    enable(Event::ThreadEnd, Event::VirtualThreadEnd)
}

pub fn started(trace: &Trace, jni: Jni, _thread: Ref) {
    fire(trace, jni, &trace.probes.threads.start);
}

pub fn ended(trace: &Trace, jni: Jni, thread: Ref) {
    super::memory::sample::thread_ends(trace, jni);
    // A thread that calls `System.exit` ends with its frames still there. They are not lost.
    if trace.tool.current_depth() > 0 {
        fire(trace, jni, &trace.probes.threads.end);
    } else {
        left_all_frames(trace, jni, thread);
    }
}

/// A virtual thread ends inside the JDK's own outermost frames, which are never woven.
pub fn left_all_frames(trace: &Trace, jni: Jni, thread: Ref) {
    fire(trace, jni, &trace.probes.threads.end);
    if let Some(tid) = trace.probes.threads.tid(jni, thread) {
        trace.threads.release(trace, tid);
    }
}

fn fire(trace: &Trace, jni: Jni, program: &Program) {
    if !program.is_empty() {
        trace
            .threads
            .with_current(trace, jni, |thread| site::fire(trace, jni, thread, program, &()));
    }
}
