//! The socket to an agent.

use std::io;
use std::time::Duration;

use jscript_bus::control::{Inbox, Message, Request, frame, send_memory};
use jscript_bus::{Corrupt, Mapping, create_memory};
use tokio::net::UnixStream;

pub struct Channel {
    socket: UnixStream,
    inbox: Inbox,
    unsent: Vec<u8>,
    is_closed: bool,
}

impl Channel {
    /// Greets the agent with the memory that the two will share.
    pub fn open(socket: std::os::unix::net::UnixStream) -> io::Result<(Channel, Mapping)> {
        let memory = create_memory()?;
        send_memory(&socket, &memory)?;
        socket.set_nonblocking(true)?;
        let socket = UnixStream::from_std(socket)?;
        Ok((
            Channel { socket, inbox: Inbox::default(), unsent: Vec::new(), is_closed: false },
            Mapping::new(memory)?,
        ))
    }

    /// Whether the agent has hung up. Messages may still be waiting.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn hang_up(&self) {
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
    }

    pub fn send(&mut self, request: &Request) {
        frame(&mut self.unsent, request);
        self.flush();
    }

    /// Straight to the kernel, since tokio learns of readiness only between polls of the runtime.
    fn flush(&mut self) {
        while !self.unsent.is_empty() {
            match rustix::net::send(&self.socket, &self.unsent, rustix::net::SendFlags::NOSIGNAL) {
                Ok(sent) => drop(self.unsent.drain(..sent)),
                Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => return,
                Err(_) => self.unsent.clear(),
            }
        }
    }

    /// A message that has already arrived.
    pub fn take(&mut self) -> Result<Option<Message>, Corrupt> {
        self.flush();
        loop {
            if let Some(message) = self.inbox.take()? {
                return Ok(Some(message));
            }
            let mut received = [0; 1 << 14];
            match self.socket.try_read(&mut received) {
                Ok(len @ 1..) => self.inbox.extend(&received[..len]),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
                _ => {
                    self.is_closed = true;
                    return Ok(None);
                }
            }
        }
    }

    /// Until something may have arrived, or the time is up.
    pub async fn wait(&self, longest: Duration) {
        let _ = tokio::time::timeout(longest, self.socket.readable()).await;
    }
}
