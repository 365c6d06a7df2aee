//! The signals that end a trace.

use std::io;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

use crate::failure::Failure;

pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    /// The last one that came.
    pub received: Option<Signal>,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let (interrupt, terminate) =
            (unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?);
        Ok(Signals { interrupt, terminate, received: None })
    }

    /// `None` if a signal comes before the work is done.
    pub async fn or_stop<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        self.received = Some(tokio::select! {
            biased;
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
            done = work => return Some(done),
        });
        None
    }

    /// For work before the trace has begun, when there are no results to write.
    pub async fn or_give_up<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.or_stop(work).await.ok_or_else(|| Failure::target("stopped before tracing began"))
    }
}
