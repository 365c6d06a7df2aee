//! The end of a process that we launched.

use std::process::Child;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::signals::Signals;
use crate::console::tell;

/// A JVM that has hung up needs a moment more to be gone.
const MOMENT: Duration = Duration::from_secs(1);

/// Waits for it, and passes on the signals that we get. It does not outlive a trace that failed.
pub async fn see_out(mut child: Child, signals: &mut Signals, was_traced: bool) {
    let pid = Pid::from_child(&child);
    let mut unsent = if was_traced { signals.received } else { Some(Signal::TERM) };
    let was_ended_by_us = unsent.is_some();
    let (start, mut has_said) = (tokio::time::Instant::now(), was_ended_by_us);
    let status = loop {
        match child.try_wait() {
            Ok(None) => {}
            Ok(Some(status)) => break status,
            Err(_) => return,
        }
        if let Some(signal) = unsent.take() {
            let _ = kill_process(pid, signal);
        }
        if signals.or_stop(tokio::time::sleep(Duration::from_millis(5))).await.is_none() {
            unsent = signals.received;
        }
        if start.elapsed() > MOMENT && !std::mem::replace(&mut has_said, true) {
            tell(format!("note: the trace has ended, and pid {pid} runs on; Ctrl-C ends it"));
        }
    };
    if !status.success() && !was_ended_by_us && signals.received.is_none() {
        tell(format!("warning: the launched command ended with {status}"));
    }
}
