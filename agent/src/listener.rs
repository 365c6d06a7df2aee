//! Waits for hosts on a Unix socket, and lets in only the JVM's owner and root.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use jscript_bus::control::Message;
use rustix::event::{PollFlags, Timespec};

use jscript_engine::Outbox;
use jscript_jvm::{Vm, calls};

use crate::helper;
use crate::socket::{peer_uid, wait_for};

/// How long a host that loaded the agent may take to connect.
const PATIENCE: Duration = Duration::from_secs(10);

/// The socket of a preloaded agent.
static LASTING_SOCKET: OnceLock<PathBuf> = OnceLock::new();

/// Acts on the agent's options: `once=SOCKET`, `launch=SOCKET`, or none to listen for good.
pub fn start(options: &str) -> io::Result<()> {
    match options.split_once('=') {
        Some(("once", path)) => {
            let socket = Socket::bind(path.into())?;
            spawn(move || {
                socket.accept(Some(PATIENCE)).into_iter().for_each(|host| welcome(host, None))
            })
        }
        Some(("launch", path)) => {
            let host = Socket::bind(path.into())?.accept(Some(PATIENCE));
            // The session closes its end once the trace is live, or when it ends.
            let (mut until_live, held) = UnixStream::pair()?;
            host.into_iter().zip([held]).for_each(|(host, held)| welcome(host, Some(held)));
            until_live.read_to_end(&mut Vec::new()).map(drop)
        }
        // The agent may be preloaded twice.
        _ if options.is_empty() && LASTING_SOCKET.get().is_some() => Ok(()),
        _ if options.is_empty() => {
            let path = PathBuf::from(format!("/tmp/.jscript_pid{}", std::process::id()));
            // An earlier process with this pid may have left one.
            let _ = fs::remove_file(&path);
            let socket = Socket::bind(LASTING_SOCKET.get_or_init(|| path).clone())?;
            spawn(move || {
                Vm::await_start();
                std::iter::from_fn(|| socket.accept(None)).for_each(|host| welcome(host, None))
            })
        }
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

pub fn stop() {
    if let Some(path) = LASTING_SOCKET.get() {
        let _ = fs::remove_file(path);
    }
}

/// The JVM does not know this thread, so an idle agent shows in no thread dump.
fn spawn(listen: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name("jscript-listen".into()).spawn(listen).map(drop)
}

struct Socket(UnixListener, PathBuf);

impl Socket {
    fn bind(path: PathBuf) -> io::Result<Self> {
        let socket = Socket(UnixListener::bind(&path)?, path);
        fs::set_permissions(&socket.1, Permissions::from_mode(0o600))?;
        socket.0.set_nonblocking(true)?;
        Ok(socket)
    }

    /// The next host that may trace this JVM; `None` if none comes in time.
    fn accept(&self, patience: Option<Duration>) -> Option<UnixStream> {
        let start = Instant::now();
        loop {
            let left = patience
                .map(|patience| patience.checked_sub(start.elapsed()).ok_or(()))
                .transpose()
                .ok()?;
            wait_for(&self.0, PollFlags::IN, left.and_then(|left| Timespec::try_from(left).ok()));
            match self.0.accept() {
                Ok((host, _)) if is_allowed(&host) => return Some(host),
                Ok(_) => {}
                // Out of descriptors, perhaps: do not spin.
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.1);
    }
}

fn is_allowed(host: &UnixStream) -> bool {
    peer_uid(host).is_some_and(|uid| uid == 0 || uid == rustix::process::geteuid().as_raw())
}

/// Gives the host a thread of the JVM.
fn welcome(host: UnixStream, held_until_live: Option<UnixStream>) {
    let mut waiting = Waiting(Some(host));
    let _ = jscript_inspect::spawn(c"jscript", move |jni| {
        let Some(host) = waiting.take() else { return };
        // The helper's methods link only once `Agent_OnAttach` has returned, and the host speaks
        // only after that.
        wait_for(&host, PollFlags::IN, Timespec::try_from(PATIENCE).ok());
        match helper::define(jni) {
            Ok(()) => calls::serve(
                jni,
                host.into_raw_fd(),
                held_until_live.map_or(-1, IntoRawFd::into_raw_fd),
            ),
            Err(reason) => Outbox::new(host).send(&Message::Refused(reason)),
        }
    });
}

/// A host that is told why, if its thread never runs.
struct Waiting(Option<UnixStream>);

impl Waiting {
    fn take(&mut self) -> Option<UnixStream> {
        self.0.take()
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        const REASON: &str = "its heap is full, or it can start no more threads, so the agent got \
                              no thread; try again once it has room";
        if let Some(host) = self.take() {
            // A host whose greeting fails reads no answer.
            wait_for(&host, PollFlags::IN, Timespec::try_from(PATIENCE).ok());
            Outbox::new(host).send(&Message::Refused(REASON.into()));
        }
    }
}
