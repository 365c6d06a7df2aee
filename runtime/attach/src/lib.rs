//! Finds JVMs, puts the agent inside them and connects to it. The host needs no JDK.
//!
//! The host may be root while the target is not, so the target's files are resolved inside its own
//! root folder and touched only with its own user's rights.

mod compatibility;
mod discovery;
mod error;
mod hotspot;
mod launch;
mod library;
mod options;
mod patience;
mod perf_data;
mod process;
mod root;
mod socket;
mod target;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

pub use discovery::{Jvm, jvms};
pub use error::{Cause, Error};
pub use launch::launch;
pub use library::{Library, install};
pub use socket::Connection;

use crate::library::Shelf;
use crate::patience::poll;
use crate::process::Process;
use crate::target::{GRACE, Target};

/// Connects to the agent in a running JVM, and first loads `library` unless `-agentpath` preloaded one.
pub fn connect(pid: u32, library: &Library) -> Result<Connection, Error> {
    let attach = || {
        let target = await_started(pid, library)?;
        let (stream, agent) = match preloaded(&target)? {
            Some(found) => found,
            None => load(&target, library)?,
        };
        Ok(Connection { pid, stream, agent_path: target.root.host_path(&agent) })
    };
    attach().map_err(|cause| Error::Attach { pid, cause })
}

/// Waits until `pid` is a JVM that has finished starting: before that, a signal could kill it.
fn await_started(pid: u32, library: &Library) -> Result<Target, Cause> {
    let started = poll(|| {
        let process = Process::read(pid)?;
        let may_become_a_jvm =
            process.age() < GRACE || process.library(|name| name == "libjli.so").is_some();
        if process.libjvm().is_none() && may_become_a_jvm {
            return Ok(None);
        }
        let target = Target::of(process)?;
        if target.process.stopped {
            return Err(Cause::Stopped);
        }
        compatibility::check_platform(&target, library)?;
        Ok(target.has_started().then_some(target))
    });
    started?.ok_or(Cause::Starting)
}

fn preloaded(target: &Target) -> Result<Option<(UnixStream, PathBuf)>, Cause> {
    let socket = PathBuf::from(format!("/tmp/.jscript_pid{}", target.process.inner_pid));
    let Some(stream) = target.connect(&socket)? else { return Ok(None) };
    let agent = target.process.library(|name| name.starts_with("libjscript"));
    Ok(Some((stream, agent.map(Path::to_path_buf).unwrap_or_default())))
}

fn load(target: &Target, library: &Library) -> Result<(UnixStream, PathBuf), Cause> {
    compatibility::check_versions(target, library)?;
    let listener = hotspot::Listener::start(target)?;
    let shelf = Shelf::stock(&target.process, &target.root, library)?;
    let socket = shelf.folder.join(socket::unique_name());
    listener.load(&shelf.agent, &format!("once={}", socket.display()))?;
    let stream = target.connect(&socket)?.ok_or(Cause::AgentSilent)?;
    Ok((stream, shelf.agent))
}
