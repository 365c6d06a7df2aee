//! HotSpot's attach protocol.
//!
//! A JVM opens its attach socket when it gets SIGQUIT and finds a trigger file. In any other case
//! that signal kills it or makes it print its threads, so it is sent only when all is known to be right.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, FlockOperation, Mode, OFlags, flock, fstat, openat, unlinkat};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use crate::Cause;
use crate::error::failed_to;
use crate::patience::{PATIENCE, poll};
use crate::process::{Process, Thread};
use crate::target::Target;

/// The first release that opens its socket again after the file was deleted.
const REOPENS_SOCKET: [u32; 3] = [11, 0, 5];
const SIGNAL_THREAD: &str = "Signal Dispatcher";
const LISTENER_THREAD: &str = "Attach Listener";

/// A connection to a JVM's attach listener, good for one command.
pub(crate) struct Listener(UnixStream);

impl Listener {
    /// Connects, and first has the JVM start its listener if need be.
    pub fn start(target: &Target) -> Result<Self, Cause> {
        let socket = PathBuf::from(format!("/tmp/.java_pid{}", target.process.inner_pid));
        if let Some(stream) = target.connect(&socket)? {
            return Ok(Self(stream));
        }
        if target.attach_is_disabled() {
            return Err(Cause::AttachDisabled);
        }
        let trigger = Trigger::place(target)?;
        let mut complaint = Complaint::watch(target);
        // Another jscript may have done the work while we waited for the trigger.
        let signalled = match target.connect(&socket) {
            Ok(None) => signal(target).map(|()| None),
            other => other,
        };
        let stream = match signalled {
            Ok(None) => {
                let answer = || {
                    Process::read(target.process.pid)?;
                    match (target.connect(&socket)?, &mut complaint) {
                        (None, Some(complaint)) => complaint.check().map(|()| None),
                        (stream, _) => Ok(stream),
                    }
                };
                // Without an answer the trigger stays, since the JVM may yet come to the signal.
                poll(answer).transpose().ok_or(Cause::NoAnswer)?
            }
            Ok(Some(stream)) => Ok(stream),
            Err(cause) => Err(cause),
        };
        trigger.remove(target);
        stream.map(Self)
    }

    /// Has the JVM load the library at `agent` and call its `Agent_OnAttach` with `options`.
    pub fn load(mut self, agent: &Path, options: &str) -> Result<(), Cause> {
        let request =
            [&b"1"[..], b"load", agent.as_os_str().as_bytes(), b"true", options.as_bytes(), b""]
                .join(&0);
        let mut reply = Vec::new();
        let mut exchange = || {
            self.0.set_read_timeout(Some(PATIENCE))?;
            self.0.write_all(&request)?;
            (&self.0).take(4096).read_to_end(&mut reply)
        };
        match exchange() {
            Ok(_) => interpret(&String::from_utf8_lossy(&reply)),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(Cause::NoAnswer),
            Err(error) => Err(failed_to("ask it to load the agent")(error)),
        }
    }
}

/// The listener needs a `Thread` object. With no room for one, the signal thread prints the
/// `OutOfMemoryError` and gives up. From outside, all that shows is that it wrote something.
struct Complaint<'a> {
    target: &'a Target,
    signal_thread: Thread,
    written_before: u64,
    /// Java 8 takes its listener to be starting ever after, and ignores the signal.
    never_retries: bool,
    seen_at: Option<Instant>,
}

impl<'a> Complaint<'a> {
    /// A listener that is merely slow, and logged a stall on its way, starts within this time.
    const GRACE: Duration = Duration::from_secs(1);
    /// More is the end of a thread dump, from a JVM that cannot be told to have attaching turned off.
    const LONGEST: u64 = 128;

    fn watch(target: &'a Target) -> Option<Self> {
        let signal_thread = target.thread(SIGNAL_THREAD)?;
        let written_before = signal_thread.bytes_written()?;
        let never_retries = target.version_numbers().first() == Some(&8);
        Some(Self { target, signal_thread, written_before, never_retries, seen_at: None })
    }

    fn check(&mut self) -> Result<(), Cause> {
        let written = self.signal_thread.bytes_written().unwrap_or(0);
        let has_complained = match written.saturating_sub(self.written_before) {
            0 => self.never_retries && (1..=Self::LONGEST).contains(&written),
            length => length <= Self::LONGEST || self.target.has_counters(),
        };
        let is_sure = has_complained
            && self.seen_at.get_or_insert_with(Instant::now).elapsed() > Self::GRACE
            && !self.target.has_thread(LISTENER_THREAD);
        match is_sure {
            false => Ok(()),
            true if self.never_retries => Err(Cause::ListenerLost(self.target.process.pid)),
            true => Err(Cause::HeapFull(self.target.process.pid)),
        }
    }
}

fn signal(target: &Target) -> Result<(), Cause> {
    // A fresh look, so that the pid cannot have passed to another process long ago.
    let process = Process::read(target.process.pid)?;
    let handles_signal = process.libjvm().is_some()
        && process.catches_quit
        && (target.has_thread(SIGNAL_THREAD) || target.may_not_name_threads());
    let reopens =
        || handles_signal && target.version_numbers().as_slice() >= REOPENS_SOCKET.as_slice();
    if target.has_thread(LISTENER_THREAD) && !reopens() {
        return Err(Cause::SocketDeleted(process.inner_pid));
    }
    if !handles_signal {
        return Err(Cause::NoSignalHandler);
    }
    let pid = i32::try_from(process.pid).ok().and_then(Pid::from_raw).ok_or(Cause::NoProcess)?;
    kill_process(pid, Signal::QUIT).map_err(failed_to("signal it"))
}

/// The first line is the command's status. Then comes the agent's result, which Java 8 does not label, or a message.
fn interpret(reply: &str) -> Result<(), Cause> {
    let (status, rest) = reply.split_once('\n').unwrap_or((reply, ""));
    let rest = rest.trim();
    match (status, rest.trim_start_matches("return code: ").parse()) {
        ("0", Ok(0)) => Ok(()),
        ("0", Ok(errno)) => Err(Cause::AgentFailed(io::Error::from_raw_os_error(errno))),
        _ if rest.contains("EnableDynamicAgentLoading") => Err(Cause::LoadingDisabled),
        _ if rest.is_empty() => Err(Cause::NotLoaded("it gave no reason".into())),
        _ => Err(Cause::NotLoaded(rest.replace('\n', " "))),
    }
}

/// The file `/tmp/.attach_pid<pid>`, locked so that two jscripts do not both signal.
struct Trigger {
    folder: OwnedFd,
    name: String,
    _lock: OwnedFd,
}

impl Trigger {
    fn place(target: &Target) -> Result<Self, Cause> {
        let name = format!(".attach_pid{}", target.process.inner_pid);
        let placed = poll(|| {
            let attempt = target.root.as_owner(|owner| {
                let folder = owner.locate(Path::new("/tmp"), OFlags::DIRECTORY)?;
                let flags = OFlags::CREATE
                    | OFlags::RDONLY
                    | OFlags::NOFOLLOW
                    | OFlags::NONBLOCK
                    | OFlags::CLOEXEC;
                let file = match openat(&folder, &name, flags, Mode::RUSR | Mode::WUSR) {
                    Err(Errno::LOOP) => {
                        return Ok(unlinkat(&folder, &name, AtFlags::empty()).map(|()| None)?);
                    }
                    opened => opened?,
                };
                if fstat(&file)?.st_uid != owner.uid() {
                    return Err(io::Error::other(format!("{name} belongs to another user")));
                }
                let locked = flock(&file, FlockOperation::NonBlockingLockExclusive)
                    != Err(Errno::WOULDBLOCK);
                // The last holder of the lock may have removed the file.
                let usable = locked && fstat(&file)?.st_nlink > 0;
                Ok(usable.then(|| Self { folder, name: name.clone(), _lock: file }))
            });
            attempt?.map_err(Cause::NoTmp)
        });
        placed?.ok_or(Cause::NoAnswer)
    }

    /// An empty file left behind does no harm, so failure is ignored.
    fn remove(self, target: &Target) {
        let _ = target.root.as_owner(|_| unlinkat(&self.folder, &self.name, AtFlags::empty()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_of_every_jdk_are_understood() {
        for (reply, expected) in [
            ("0\n0\n", "loaded"),
            ("0\nreturn code: 0\n", "loaded"),
            ("0\n13\n", "the agent could not start: Permission denied"),
            ("0\nreturn code: 13\n", "the agent could not start: Permission denied"),
            ("-1\n", "it could not load the agent: it gave no reason"),
            ("", "it could not load the agent: it gave no reason"),
            (
                "0\n/a.so was not loaded.\nno libgcc\x1b\n",
                "it could not load the agent: /a.so was not loaded. no libgcc\\u",
            ),
            (
                "-1\nDynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading",
                "loading agents is turned",
            ),
        ] {
            let outcome =
                interpret(reply).map_or_else(|cause| cause.to_string(), |()| "loaded".into());
            assert!(outcome.starts_with(expected), "{reply:?} gave {outcome}");
        }
    }
}
