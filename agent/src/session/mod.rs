//! One host's connection. Its thread answers requests, and cleans up however the host goes away.

mod collecting;
mod helper;
pub mod listener;
mod outbox;
mod peer;

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::SystemTime;

use jscript_bus::control::{Inbox, Message, Request, Settings, receive_memory};
use jscript_plan::Plan;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

pub use helper::{is_jdk_8, jdk_version};
pub use outbox::Outbox;

use crate::jvm::{Capability, Event, Jni, Tool, Vm};
use crate::trace::overhead::Watch;
use crate::trace::{Trace, seats};
use crate::{classes, probes, site, values};
use collecting::Collected;

/// How often the session's chores are done.
const BEAT: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

pub fn serve(jni: Jni, socket: UnixStream, held_until_live: Option<OwnedFd>) {
    site::mute_for_good();
    let memory = match receive_memory(&socket) {
        Ok(memory) => memory,
        Err(error) => return Outbox::new(socket).send(&Message::Refused(error.to_string())),
    };
    let mut session = Session {
        jni,
        outbox: Arc::new(Outbox::new(socket)),
        inbox: Inbox::default(),
        memory: Some(memory),
        held_until_live,
        trace: None,
        watch: None,
        collected: Collected::default(),
        postponed: None,
        retired: None,
    };
    while let Some(request) = session.next_request() {
        if let Some(answer) = jni.frame(|_| session.answer(request)) {
            session.outbox.send(&answer);
        }
    }
}

/// The JVM is exiting in an orderly way. The host reads the rest from the shared memory.
pub fn target_exits(trace: &Trace, jni: Jni) {
    if trace.seat.is_armed() {
        trace.threads.muted(trace, jni, || probes::finish(trace, jni));
        site::finish_keeping(trace, jni);
        classes::about_unused_patterns(trace, jni);
    }
    trace.outbox.flush();
}

struct Session<'a> {
    jni: Jni<'a>,
    outbox: Arc<Outbox>,
    inbox: Inbox,
    memory: Option<OwnedFd>,
    /// A launched JVM's main thread waits until this is closed.
    held_until_live: Option<OwnedFd>,
    trace: Option<Arc<Trace>>,
    /// While the trace is armed.
    watch: Option<Watch>,
    collected: Collected,
    /// It came while the last one was being answered.
    postponed: Option<Request>,
    /// Waited for only once the host has been let go.
    retired: Option<seats::Retired>,
}

impl Session<'_> {
    /// `None` once the host is gone.
    fn next_request(&mut self) -> Option<Request> {
        let mut received = vec![0; 1 << 14];
        loop {
            self.do_chores();
            if self.postponed.is_some() {
                return self.postponed.take();
            }
            if let Some(request) = self.inbox.take().ok()? {
                return Some(request);
            }
            let wanted =
                if self.outbox.flush() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
            wait_for(&self.outbox.socket, wanted, Some(BEAT));
            match recv(&self.outbox.socket, &mut received, RecvFlags::DONTWAIT) {
                Ok((len @ 1.., _)) => self.inbox.extend(&received[..len]),
                Err(Errno::AGAIN | Errno::INTR) => {}
                _ => return None,
            }
        }
    }

    fn do_chores(&mut self) {
        let Some(trace) = &self.trace else { return };
        trace.probes.process_cpu.refresh();
        trace.keeper.as_ref().map(site::Keeper::flush);
        classes::weave_postponed(trace, self.jni);
        if let Some(watch) = &mut self.watch {
            watch.look(trace, self.jni);
        }
    }

    fn answer(&mut self, request: Request) -> Option<Message> {
        let done = |outcome: Result<(), String>, success| {
            outcome.map_or_else(Message::Refused, |()| success)
        };
        Some(match (request, self.trace.clone()) {
            (Request::Prepare(plan, settings), None) => {
                done(self.prepare(*plan, settings), Message::Ready)
            }
            (Request::Match(pattern), None) => self.list(pattern).unwrap_or_else(Message::Refused),
            (Request::Arm { began }, Some(trace)) => done(self.arm(&trace, began), Message::Done),
            (Request::Collect, Some(trace)) => self.collected.collect(&trace),
            (Request::Recycle, Some(trace)) => {
                self.collected.recycle(&trace);
                return None;
            }
            (Request::Evaluate(reads), Some(trace)) => {
                Message::Values(site::evaluate_detached(&trace, self.jni, &reads).to_vec())
            }
            (Request::Disarm, Some(trace)) => {
                let finish = || probes::finish(&trace, self.jni);
                self.postponed = self.collected.serve_during(&trace, &mut self.inbox, finish);
                site::finish_keeping(&trace, self.jni);
                classes::about_unused_patterns(&trace, self.jni);
                seats::disarm(&trace);
                self.watch.take().map(|mut watch| watch.account(&trace));
                Message::Done
            }
            (Request::Restore, trace) => {
                drop(trace);
                self.end_trace();
                Message::Done
            }
            (request, _) => Message::Refused(format!("the agent did not expect {request:?}")),
        })
    }

    fn prepare(&mut self, plan: Plan, settings: Settings) -> Result<(), String> {
        let memory = self.memory.take().ok_or("the session's memory is used up")?;
        let tools = (classes::HotSwaps::watch()?, new_tool()?);
        let trace = Trace::new(self.jni, tools, plan, settings, memory, self.outbox.clone())?;
        let trace = self.trace.insert(trace);
        let routed = trace.tool.route_events_to(trace.seat.number);
        routed
            .and_then(|()| trace.tool.enable(Event::VmDeath))
            .map_err(|error| error.to_string())?;
        let is_host_there =
            || !wait_for(&self.outbox.socket, PollFlags::RDHUP, Some(Timespec::default()));
        classes::weave_loaded(trace, self.jni, is_host_there)?;
        values::find_statics(trace, self.jni);
        probes::kernel::prepare(trace, self.jni)
    }

    fn arm(&mut self, trace: &Trace, began: SystemTime) -> Result<(), String> {
        trace.clock.begin(began);
        probes::start(trace, self.jni)?;
        seats::arm(trace);
        self.watch = Some(Watch::start(trace));
        self.held_until_live = None;
        Ok(())
    }

    fn list(&self, pattern: Vec<String>) -> Result<Message, String> {
        let tool = new_tool()?;
        let patterns = classes::resolve_patterns(self.jni, &tool, &[pattern], &self.outbox)?;
        let (matches, notes) = classes::matching_methods(self.jni, &tool, &patterns[0]);
        notes.into_iter().for_each(|note| self.outbox.send(&Message::Note(note)));
        Ok(Message::Matches(matches))
    }

    fn end_trace(&mut self) {
        self.watch = None;
        let Some(trace) = self.trace.take() else { return };
        seats::disarm(&trace);
        probes::memory::sample::stop(&trace, self.jni);
        classes::restore(&trace, self.jni);
        // What is left over must not be charged to the next trace in this seat.
        crate::jvm::calls::take_missed(self.jni, trace.seat.index());
        trace.tool.disable_all();
        self.retired = seats::retire(trace);
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.end_trace();
        let _ = self.outbox.socket.shutdown(std::net::Shutdown::Both);
    }
}

fn new_tool() -> Result<Tool, String> {
    let tool = Vm::new_tool().ok_or("this JVM offers no JVMTI")?;
    for needed in [Capability::Retransform, Capability::TagObjects] {
        tool.add(needed).map_err(|error| format!("this JVM does not grant {needed:?}: {error}"))?;
    }
    // Without one of these, what it would have told reads as null.
    for wanted in [
        Capability::SourceFiles,
        Capability::Bytecodes,
        Capability::LineNumbers,
        Capability::CurrentThreadCpuTime,
        Capability::ConstantPool,
        Capability::VirtualThreads,
    ] {
        let _ = tool.add(wanted);
    }
    Ok(tool)
}

/// Whether the socket became ready, or hung up, in time.
fn wait_for(socket: impl AsFd, wanted: PollFlags, timeout: Option<Timespec>) -> bool {
    poll(&mut [PollFd::new(&socket, wanted)], timeout.as_ref()).is_ok_and(|ready| ready > 0)
}
