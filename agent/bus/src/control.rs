//! Messages on the socket. The host first sends the protocol's version with the shared memory
//! attached; after that each message is a 32-bit length and its `postcard` encoding.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, SystemTime};

use jscript_plan::{PatternId, Place, Plan, Read, SearchProgress};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Corrupt;

/// A preloaded agent may be of another version than the host.
const PROTOCOL: &[u8] = env!("PROTOCOL").as_bytes();
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// From the host. A request that has an answer gets it before the next is read.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Weave, but fire nothing yet. Answered by [`Message::Ready`] or [`Message::Refused`].
    Prepare(Box<Plan>, Settings),
    /// Make every probe live at once. Answered by [`Message::Done`] or [`Message::Refused`].
    Arm {
        /// When tracing began. Only the wall clock is the same in every time namespace.
        began: SystemTime,
    },
    /// Answered by [`Message::Collected`].
    Collect,
    /// The host has read the chunks last collected.
    Recycle,
    /// For clauses that fire in the host. Answered by [`Message::Values`].
    Evaluate(Vec<Read>),
    /// End a search's round: let the running tasks end, and weave the next round's methods. Answered
    /// by [`Message::Done`].
    EndRound,
    /// Let tasks begin again. Answered by [`Message::Done`].
    BeginRound,
    /// Fire the probes that precede `END`, then no more. Answered by [`Message::Done`].
    Disarm,
    /// Put the classes back and end. Answered by [`Message::Done`]. Hanging up does the same.
    Restore,
    /// In place of `Prepare`: the methods that a pattern matches. Answered by [`Message::Matches`].
    Match(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The target's pid as the user knows it.
    pub pid: u32,
    /// The host's time zone, in seconds east of UTC.
    pub utc_offset: i32,
    /// Whether the kernel trusts the processor's cycle counter.
    pub cycle_counter: bool,
    /// Whether the JVM is held at its start, with none of the application loaded.
    pub is_launch: bool,
    pub lossless: bool,
    pub budget: Option<TimeBudget>,
    /// The bound on the trace's memory in the target, in bytes.
    pub memory: usize,
    /// What is added to it if the virtual threads that tasks start need more.
    pub spare_memory: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeBudget {
    /// How much slower probes may make the target, as a fraction of 1.
    pub share: f64,
    /// How long they may take more before they are cut.
    pub grace: Duration,
}

impl TimeBudget {
    /// What protects an attached JVM unless the user says otherwise.
    pub const GUARD: TimeBudget = TimeBudget { share: 0.25, grace: Duration::from_secs(10) };
}

/// From the agent: a note, at any time, or the answer to a request.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// First in every version, so that any host understands it.
    Refused(String),
    Note(Note),
    Ready,
    Done,
    Collected(Vec<u32>),
    /// As words, which the host decodes with care.
    Values(Vec<u64>),
    Matches(Vec<Match>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// So many of the loaded classes that match have been woven.
    Progress {
        done: usize,
        total: usize,
    },
    Skipped {
        name: String,
        reason: String,
    },
    /// The method was too costly for the budget, and fires no more.
    Disarmed {
        name: String,
    },
    Search(SearchProgress),
    /// The search lets no more tasks begin, and awaits [`Request::EndRound`].
    RoundOver,
    /// So far, of the tasks that began, the budget has allowed only these.
    Drawn {
        traced: u64,
        begun: u64,
    },
    Warning(String),
    /// Worth knowing, but nothing is wrong.
    Remark(String),
    /// The first failure of an action at this place.
    Error {
        place: Place,
        message: String,
    },
    /// Where some methods of a class are. `file` is its `SourceFile`, such as `Shop.java`.
    Source {
        class: String,
        file: String,
        methods: Vec<Declaration>,
    },
    /// For a recording: the packages that `:app` stands for.
    App(Vec<String>),
    /// For a recording, before any call of the site.
    Recorded(RecordedMethod),
}

/// A call site, under the name that results give it.
#[derive(Debug, Serialize, Deserialize)]
pub struct RecordedMethod {
    pub site: u32,
    pub class: String,
    pub name: String,
    pub descriptor: String,
    /// Those of the plan that its calls match.
    pub patterns: Vec<PatternId>,
    pub suspends: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub descriptor: String,
    /// That of its first instruction.
    pub line: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Match {
    /// With its signature.
    pub name: String,
    /// The jar, folder or module that its class came from.
    pub source: Option<String>,
    /// Why it cannot be traced, if that is plain without weaving it.
    pub obstacle: Option<String>,
}

/// Appends a message to the bytes to send.
pub fn frame(out: &mut Vec<u8>, message: &impl Serialize) {
    let body = postcard::to_stdvec(message).expect("messages hold only plain data");
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(body);
}

/// Bytes received, until they make whole messages.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    taken: usize,
}

impl Inbox {
    pub fn extend(&mut self, received: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        self.bytes.extend_from_slice(received);
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Corrupt> {
        let Some((&len, rest)) = self.bytes[self.taken..].split_first_chunk() else {
            return Ok(None);
        };
        let len = u32::from_le_bytes(len) as usize;
        if len > MAX_MESSAGE_BYTES {
            return Err(Corrupt("message"));
        }
        let Some(body) = rest.get(..len) else { return Ok(None) };
        self.taken += size_of::<u32>() + len;
        postcard::from_bytes(body).map(Some).map_err(|_| Corrupt("message"))
    }
}

pub fn send_memory(socket: impl AsFd, memory: impl AsFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    let descriptors = [memory.as_fd()];
    attached.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(PROTOCOL)], &mut attached, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub fn receive_memory(socket: impl AsFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    let mut version = [0; PROTOCOL.len()];
    rustix::io::retry_on_intr(|| {
        recvmsg(
            &socket,
            &mut [IoSliceMut::new(&mut version)],
            &mut attached,
            RecvFlags::CMSG_CLOEXEC,
        )
    })?;
    if version != PROTOCOL {
        return Err(io::Error::other(
            "its agent belongs to another version of jscript; use that version, or restart the JVM \
             with this one's `jscript agent-path`",
        ));
    }
    let memory = attached.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    memory.ok_or_else(|| io::Error::other("no shared memory arrived"))
}
