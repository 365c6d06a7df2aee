//! Messages to the host. Sending never blocks, so a stopped host holds up no thread of the target.

use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::control::{Message, Note, frame};
use jscript_bus::lock;
use rustix::io::Errno;
use rustix::net::{SendFlags, send};

pub struct Outbox {
    pub socket: UnixStream,
    /// What the socket had no room for. Notes are each sent once, which bounds all but those on
    /// skipped methods.
    unsent: Mutex<Vec<u8>>,
    /// Skipped methods that there was no room to name.
    unnamed: AtomicU64,
}

/// With so much waiting for the host, skipped methods are only counted.
const CROWDED_BYTES: usize = 1 << 20;

impl Outbox {
    pub fn new(socket: UnixStream) -> Self {
        Outbox { socket, unsent: Mutex::default(), unnamed: AtomicU64::new(0) }
    }

    pub fn send(&self, message: &Message) {
        let mut unsent = lock(&self.unsent);
        if matches!(message, Message::Note(Note::Skipped { .. })) && unsent.len() > CROWDED_BYTES {
            self.unnamed.fetch_add(1, Relaxed);
        } else {
            if let unnamed @ 1.. = self.unnamed.swap(0, Relaxed) {
                let name = format!("({unnamed} more)");
                let reason = "jscript was too slow to read their names".into();
                frame(&mut unsent, &Message::Note(Note::Skipped { name, reason }));
            }
            frame(&mut unsent, message);
        }
        drop(unsent);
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
