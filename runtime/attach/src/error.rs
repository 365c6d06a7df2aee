//! Why a JVM cannot be traced. `docs/troubleshooting.md` has a heading for each message.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

const PRELOAD: &str = "restart the JVM with the option -agentpath:$(jscript agent-path)";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot trace pid {pid}: {cause}")]
    Attach { pid: u32, cause: Cause },
    #[error("cannot trace `{program}`: {cause}")]
    Launch { program: String, cause: Cause },
    #[error("cannot install the agent in {}: {error}; set XDG_DATA_HOME to a folder you can write", folder.display())]
    Install { folder: PathBuf, error: io::Error },
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("no such process; `jscript ps` lists the JVMs")]
    NoProcess,
    #[error("it is a thread of process {0}; use that pid")]
    Thread(u32),
    #[error(
        "permission denied; run jscript as its user (uid {uid}, gid {gid}), or as root with CAP_SYS_PTRACE"
    )]
    Denied { uid: u32, gid: u32 },
    #[error("it is not a JVM (it is `{}`); `jscript ps` lists the JVMs", .0.escape_debug())]
    NotJvm(String),
    #[error("it is an OpenJ9 JVM; jscript needs HotSpot")]
    OpenJ9,
    #[error("it runs Java {0}; jscript needs Java 8 or later")]
    TooOld(u32),
    #[error("it is stopped; continue it with `kill -CONT`")]
    Stopped,
    #[error("it is still starting, or waiting for a debugger; try again once it runs")]
    Starting,
    #[error("it runs on musl, and the agent needs glibc; use a JVM built for glibc")]
    Musl,
    #[error(
        "its glibc is too old (the agent needs {0}); use a packaged jscript, whose agent needs only glibc 2.17"
    )]
    OldGlibc(String),
    #[error("it runs on another architecture ({target}, not {agent}); use a jscript built for it")]
    Architecture { target: String, agent: String },
    #[error("attaching is turned off by -XX:+DisableAttachMechanism; {PRELOAD}")]
    AttachDisabled,
    #[error("loading agents is turned off by -XX:-EnableDynamicAgentLoading; {PRELOAD}")]
    LoadingDisabled,
    #[error(
        "its attach socket /tmp/.java_pid{0} was deleted, and this JVM cannot make another; restart it"
    )]
    SocketDeleted(u32),
    #[error("it does not handle SIGQUIT, which asks a JVM to accept attaches; {PRELOAD}")]
    NoSignalHandler,
    #[error(
        "its /tmp cannot be written ({0}), and a JVM keeps its attach socket there; give it a writable /tmp"
    )]
    NoTmp(io::Error),
    #[error(
        "no folder can hold the agent ({0}); give it a writable folder without noexec, or {PRELOAD}"
    )]
    NoFolder(String),
    #[error("another process listens on {}; give each container a /tmp of its own", .0.display())]
    Impostor(PathBuf),
    #[error(
        "its heap is full, so it cannot start the thread that accepts attaches; try again once it \
         has room, or dump its heap with `jhsdb jmap --binaryheap --pid {0}`"
    )]
    HeapFull(u32),
    #[error(
        "its heap is full, or was at an earlier attach, and Java 8 tries only once to start the \
         thread that accepts attaches; restart it, or first dump its heap with `jmap -F -dump:file=heap.bin {0}`"
    )]
    ListenerLost(u32),
    #[error("it does not answer; it may be frozen or in a long pause, so try again")]
    NoAnswer,
    #[error("it could not load the agent: {}", .0.escape_debug())]
    NotLoaded(String),
    #[error("the agent could not start: {0}")]
    AgentFailed(io::Error),
    #[error("the agent stopped waiting for jscript; try again")]
    AgentSilent,
    #[error("it ended before tracing began ({0}); its own messages are above")]
    Ended(ExitStatus),
    #[error("cannot {action}: {error}")]
    Io { action: &'static str, error: io::Error },
}

/// For `map_err`: names the action that met an error of the operating system.
pub(crate) fn failed_to<E: Into<io::Error>>(action: &'static str) -> impl Fn(E) -> Cause {
    move |error| Cause::Io { action, error: error.into() }
}
