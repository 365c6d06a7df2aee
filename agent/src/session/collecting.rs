//! Hands the tables' rows to the host, even while the session's own thread is busy filling them.

use std::io::PipeReader;

use jscript_bus::control::{Inbox, Message, Request};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use jscript_engine::{Engine, Outbox};

use super::BEAT;

/// The chunks that the host is reading.
#[derive(Default)]
pub struct Collected(Vec<u32>);

impl Collected {
    pub fn collect(&mut self, engine: &Engine) -> Message {
        self.0 = engine.tables.collect();
        Message::Collected(self.0.clone())
    }

    pub fn recycle(&mut self, engine: &Engine) {
        engine.tables.recycle(std::mem::take(&mut self.0));
    }

    /// Answers the host's requests for rows on another thread while `work` runs. Returns the first
    /// request of another kind, if one came.
    pub fn serve_during(
        &mut self,
        engine: &Engine,
        inbox: &mut Inbox,
        work: impl FnOnce(),
    ) -> Option<Request> {
        std::thread::scope(|scope| {
            let server = std::io::pipe().and_then(|(ended, working)| {
                let serve = move || self.serve(engine, inbox, ended);
                let thread = std::thread::Builder::new().name("jscript-tables".into());
                Ok((thread.spawn_scoped(scope, serve)?, working))
            });
            work();
            let (server, working) = server.ok()?;
            drop(working);
            server.join().ok()?
        })
    }

    fn serve(&mut self, engine: &Engine, inbox: &mut Inbox, ended: PipeReader) -> Option<Request> {
        let (outbox, mut received): (&Outbox, _) = (&engine.outbox, [0; 256]);
        loop {
            match inbox.take().ok()? {
                Some(Request::Collect) => outbox.send(&self.collect(engine)),
                Some(Request::Recycle) => self.recycle(engine),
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
