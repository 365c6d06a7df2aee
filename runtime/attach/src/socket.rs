//! Unix sockets in the target's folders.
#![allow(unsafe_code)]

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, OFlags, fstat};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};

use crate::patience::PATIENCE;
use crate::root::{AsOwner, pinned};

/// A socket to the agent, on which nothing has been said yet.
#[derive(Debug)]
pub struct Connection {
    /// The JVM, in the host's PID namespace.
    pub pid: u32,
    pub stream: UnixStream,
    /// The loaded agent's file, as the host can open it.
    pub agent_path: PathBuf,
}

/// A file name that no other attach uses.
pub(crate) fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

/// Connects to `path` and tells the listener's pid; `None` if no socket of the user's listens there.
pub(crate) fn connect(owner: &AsOwner, path: &Path) -> io::Result<Option<(UnixStream, u32)>> {
    let Ok(file) = owner.locate(path, OFlags::NOFOLLOW) else { return Ok(None) };
    let status = fstat(&file)?;
    if !FileType::from_raw_mode(status.st_mode).is_socket() || status.st_uid != owner.uid() {
        return Ok(None);
    }
    let stream = UnixStream::from(socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        None,
    )?);
    // This also bounds `connect`, which waits while the listener's queue is full.
    stream.set_write_timeout(Some(PATIENCE))?;
    match rustix::net::connect(&stream, &SocketAddrUnix::new(pinned(&file))?) {
        Err(Errno::CONNREFUSED) => return Ok(None),
        connected => connected?,
    }
    stream.set_write_timeout(None)?;
    let listener = peer_pid(&stream)?;
    Ok(Some((stream, listener)))
}

/// 0 for a peer outside our PID namespace, which rustix's wrapper cannot represent.
fn peer_pid(stream: &UnixStream) -> io::Result<u32> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: both pointers are to live locals, and `length` is the size of the first.
    let result = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut length,
        )
    };
    if result == 0 { Ok(peer.pid.unsigned_abs()) } else { Err(io::Error::last_os_error()) }
}
