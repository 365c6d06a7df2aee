//! One host's connection. Its thread answers requests, and cleans up however the host goes away.

mod collecting;

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jscript_bus::control::{Inbox, Message, Request, Settings, receive_memory};
use jscript_bus::kept::KeptWriter;
use jscript_engine::{Outbox, Watch, evaluate_detached, mute_for_good};
use jscript_instrument::{matching_methods, resolve_patterns};
use jscript_jvm::{Jni, trim_native_heap};
use jscript_plan::Plan;
use rustix::event::{PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use crate::socket::wait_for;
use crate::trace::{Ended, Trace, new_tool};
use collecting::Collected;

/// How often the session's chores are done.
const BEAT: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// So long may woven code keep a class from being unloaded.
const FIELDS_KEPT: Duration = Duration::from_secs(1);

pub fn serve(jni: Jni, socket: UnixStream, held_until_live: Option<OwnedFd>) {
    mute_for_good();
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
        ended: None,
        fields_forgotten: Instant::now(),
    };
    while let Some(request) = session.next_request() {
        if let Some(answer) = jni.frame(|_| session.answer(request)) {
            session.outbox.send(&answer);
        }
    }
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
    ended: Option<Ended>,
    fields_forgotten: Instant,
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
        trace.inspector.process_cpu.refresh();
        trace.inspector.keeper.as_ref().map(KeptWriter::flush);
        trace.instrument.catch_up(self.jni);
        if self.fields_forgotten.elapsed() > FIELDS_KEPT {
            trace.inspector.forget_fields(self.jni);
            self.fields_forgotten = Instant::now();
        }
        if self.watch.as_mut().is_some_and(|watch| watch.look(&trace.inspector)) {
            trace.instrument.remove_disarmed(self.jni);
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
            (Request::Collect, Some(trace)) => self.collected.collect(&trace.inspector),
            (Request::Recycle, Some(trace)) => {
                self.collected.recycle(&trace.inspector);
                return None;
            }
            (Request::Evaluate(reads), Some(trace)) => {
                let event = trace.inspector.see(self.jni, &());
                Message::Values(evaluate_detached(&trace.inspector, &event, &reads).to_vec())
            }
            (Request::EndRound, Some(trace)) => {
                trace.search.iter().for_each(|search| search.end_round(self.jni, &trace.live));
                self.watch.iter_mut().for_each(|watch| watch.update(&trace.inspector));
                Message::Done
            }
            (Request::BeginRound, Some(trace)) => {
                trace.search.iter().for_each(|search| search.begin_round());
                Message::Done
            }
            (Request::Disarm, Some(trace)) => {
                let flush = || {
                    trace.search.iter().for_each(|search| search.finish(&trace.live));
                    trace.flush(self.jni);
                };
                self.postponed =
                    self.collected.serve_during(&trace.inspector, &mut self.inbox, flush);
                trace.finish(self.jni);
                self.watch.take().iter_mut().for_each(|watch| watch.update(&trace.inspector));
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
        let trace = Trace::new(self.jni, plan, settings, memory, self.outbox.clone())?;
        let is_host_there =
            || !wait_for(&self.outbox.socket, PollFlags::RDHUP, Some(Timespec::default()));
        self.trace.insert(trace).prepare(self.jni, &is_host_there)
    }

    fn arm(&mut self, trace: &Trace, began: SystemTime) -> Result<(), String> {
        trace.arm(self.jni, began)?;
        self.watch = Some(Watch::start(&trace.inspector));
        self.held_until_live = None;
        Ok(())
    }

    fn list(&self, pattern: Vec<String>) -> Result<Message, String> {
        let tool = new_tool()?;
        let patterns = resolve_patterns(self.jni, &tool, &[pattern], &self.outbox)?;
        let (matches, notes) = matching_methods(self.jni, &tool, &patterns[0]);
        notes.into_iter().for_each(|note| self.outbox.send(&Message::Note(note)));
        Ok(Message::Matches(matches))
    }

    fn end_trace(&mut self) {
        self.watch = None;
        if let Some(trace) = self.trace.take() {
            self.ended = trace.end(self.jni);
            trim_native_heap();
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.end_trace();
        let _ = self.outbox.socket.shutdown(std::net::Shutdown::Both);
    }
}
