//! Starts a JVM with the agent in it.

use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, io, thread};

use crate::error::failed_to;
use crate::library::Shelf;
use crate::process::Process;
use crate::root::Root;
use crate::{Cause, Connection, Error, Library, socket};

/// Runs `command` and connects to the first JVM that it starts, whose `main` waits for the trace.
/// The command's standard output goes to our standard error.
pub fn launch(command: &[OsString], library: &Library) -> Result<(Child, Connection), Error> {
    let (program, arguments) = command.split_first().expect("a command has a program");
    start(Path::new(program), arguments, library)
        .map_err(|cause| Error::Launch { program: program.to_string_lossy().into(), cause })
}

fn start(
    program: &Path,
    arguments: &[OsString],
    library: &Library,
) -> Result<(Child, Connection), Cause> {
    let ourselves = Process::read(std::process::id())?;
    let root = Root::of(&ourselves)?;
    let shelf = Shelf::stock(&ourselves, &root, library)?;
    let meeting =
        MeetingPlace::create(&shelf.folder).map_err(failed_to("make a folder for its socket"))?;
    let option =
        format!("-agentpath:{}=launch={}", shelf.agent.display(), meeting.socket().display());

    let mut command = Command::new(program);
    if program.ends_with("java") {
        command.arg(option);
    } else {
        let mut options = OsString::from(option + " ");
        options.push(env::var_os("JAVA_TOOL_OPTIONS").unwrap_or_default());
        command.env("JAVA_TOOL_OPTIONS", options);
    }
    let mut child =
        command.args(arguments).stdout(io::stderr()).spawn().map_err(failed_to("start it"))?;
    let (stream, pid) = await_agent(&mut child, &root, &meeting.socket())?;
    Ok((child, Connection { pid, stream, agent_path: shelf.agent }))
}

/// There is no time limit: a start script may build for minutes before it runs Java.
fn await_agent(child: &mut Child, root: &Root, path: &Path) -> Result<(UnixStream, u32), Cause> {
    loop {
        if let Some(found) = root
            .as_owner(|owner| socket::connect(owner, path))?
            .map_err(failed_to("connect to it"))?
        {
            return Ok(found);
        }
        if let Some(status) = child.try_wait().map_err(failed_to("wait for it"))? {
            return Err(Cause::Ended(status));
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// The socket's folder. Once it is gone, JVMs that inherit the option have nowhere to wait.
struct MeetingPlace(PathBuf);

impl MeetingPlace {
    fn create(parent: &Path) -> io::Result<Self> {
        let folder = parent.join(socket::unique_name());
        fs::create_dir(&folder).map(|()| Self(folder))
    }

    fn socket(&self) -> PathBuf {
        self.0.join("socket")
    }
}

impl Drop for MeetingPlace {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
