//! Messages to the host. Sending never blocks, so a stopped host holds up no thread of the target.

use std::os::unix::net::UnixStream;
use std::sync::Mutex;

use jscript_bus::control::{Message, frame};
use rustix::io::Errno;
use rustix::net::{SendFlags, send};

use crate::lock;

pub struct Outbox {
    pub socket: UnixStream,
    /// What the socket had no room for. Notes are each sent once, which bounds this.
    unsent: Mutex<Vec<u8>>,
}

impl Outbox {
    pub fn new(socket: UnixStream) -> Self {
        Outbox { socket, unsent: Mutex::default() }
    }

    pub fn send(&self, message: &Message) {
        frame(&mut lock(&self.unsent), message);
        self.flush();
    }

    /// Sends what fits, and tells whether that was all.
    pub fn flush(&self) -> bool {
        let mut unsent = lock(&self.unsent);
        while !unsent.is_empty() {
            match send(&self.socket, &unsent, SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Ok(sent) => drop(unsent.drain(..sent)),
                Err(Errno::AGAIN | Errno::INTR) => return false,
                Err(_) => unsent.clear(),
            }
        }
        true
    }
}
