//! Hands the tables' rows to the host, even while the session's own thread is busy filling them.

use std::io::PipeReader;

use jscript_bus::control::{Inbox, Message, Request};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::{BEAT, Outbox};
use crate::trace::Trace;

/// The chunks that the host is reading.
#[derive(Default)]
pub struct Collected(Vec<u32>);

impl Collected {
    pub fn collect(&mut self, trace: &Trace) -> Message {
        self.0 = trace.tables.collect();
        Message::Collected(self.0.clone())
    }

    pub fn recycle(&mut self, trace: &Trace) {
        trace.tables.recycle(std::mem::take(&mut self.0));
    }

    /// Answers the host's requests for rows on another thread while `work` runs. Returns the first
    /// request of another kind, if one came.
    pub fn serve_during(
        &mut self,
        trace: &Trace,
        inbox: &mut Inbox,
        work: impl FnOnce(),
    ) -> Option<Request> {
        std::thread::scope(|scope| {
            let server = std::io::pipe().and_then(|(ended, working)| {
                let serve = move || self.serve(trace, inbox, ended);
                let thread = std::thread::Builder::new().name("jscript-tables".into());
                Ok((thread.spawn_scoped(scope, serve)?, working))
            });
            work();
            let (server, working) = server.ok()?;
            drop(working);
            server.join().ok()?
        })
    }

    fn serve(&mut self, trace: &Trace, inbox: &mut Inbox, ended: PipeReader) -> Option<Request> {
        let (outbox, mut received): (&Outbox, _) = (&trace.outbox, [0; 256]);
        loop {
            match inbox.take().ok()? {
                Some(Request::Collect) => outbox.send(&self.collect(trace)),
                Some(Request::Recycle) => self.recycle(trace),
                Some(other) => return Some(other),
                None => {
                    outbox.flush();
                    let mut awaited = [
                        PollFd::new(&ended, PollFlags::IN),
                        PollFd::new(&outbox.socket, PollFlags::IN),
                    ];
                    let _ = poll(&mut awaited, Some(&BEAT));
                    if !awaited[0].revents().is_empty() {
                        return None;
                    }
                    match recv(&outbox.socket, &mut received, RecvFlags::DONTWAIT) {
                        Ok((len @ 1.., _)) => inbox.extend(&received[..len]),
                        Err(Errno::AGAIN | Errno::INTR) => {}
                        _ => return None,
                    }
                }
            }
        }
    }
}
