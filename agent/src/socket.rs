//! What the listener and sessions ask of a socket.
#![allow(unsafe_code)]

use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// A host outside our PID namespace has pid 0, which rustix's wrapper cannot represent.
pub fn peer_uid(stream: &UnixStream) -> Option<u32> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    let (level, option) = (libc::SOL_SOCKET, libc::SO_PEERCRED);
    // SAFETY: both pointers are to live locals, and `length` is the size of the first.
    let result = unsafe {
        libc::getsockopt(stream.as_raw_fd(), level, option, (&raw mut peer).cast(), &mut length)
    };
    (result == 0).then_some(peer.uid)
}

/// Whether the socket became ready, or hung up, in time.
pub fn wait_for(socket: impl AsFd, wanted: PollFlags, timeout: Option<Timespec>) -> bool {
    poll(&mut [PollFd::new(&socket, wanted)], timeout.as_ref()).is_ok_and(|ready| ready > 0)
}
