//! `thread-start` and `thread-end`. A thread's end also frees its state, so every trace has this.

use std::sync::Arc;

use jscript_engine::Program;
use jscript_inspect::Inspector;
use jscript_jvm::{Event, Jni, Report};
use jscript_plan::Probe;

use crate::provider::{Made, Provider, made};

struct Threads {
    start: Program,
    end: Program,
}

pub fn new(inspector: &Inspector, _: Jni) -> Made {
    let of = |wanted| Program::of(&inspector.plan, |probe| probe == wanted);
    made(Threads { start: of(Probe::ThreadStart), end: of(Probe::ThreadEnd) })
}

impl Provider for Threads {
    fn start(self: Arc<Self>, inspector: &Arc<Inspector>, _: Jni) -> Result<(), String> {
        let enable = |platform, r#virtual| {
            // JDKs before 21 have no virtual threads.
            let _ = inspector.tool.enable(r#virtual);
            inspector.tool.enable(platform)
        };
        if !self.start.is_empty() {
            enable(Event::ThreadStart, Event::VirtualThreadStart)?;
        }
        Ok(enable(Event::ThreadEnd, Event::VirtualThreadEnd)?)
    }

    fn report(&self, inspector: &Inspector, Report { event, jni, .. }: Report) {
        let program = match event {
            Event::ThreadStart | Event::VirtualThreadStart => &self.start,
            Event::ThreadEnd | Event::VirtualThreadEnd => &self.end,
            _ => return,
        };
        if !program.is_empty() {
            inspector.with_current(jni, |thread| inspector.fire(jni, thread, program, &()));
        }
        // A thread that calls `System.exit` ends with its frames still there, and they are not lost.
        // A virtual thread ends inside the JDK's own outermost frames, which are never woven.
        if event == Event::VirtualThreadEnd
            || event == Event::ThreadEnd && inspector.tool.current_depth() == 0
        {
            inspector.threads.release_current(jni);
        }
    }
}
