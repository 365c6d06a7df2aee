//! What a dump tells, in every dialect alike.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dump {
    /// When it was taken, as `2025-12-22 13:30:12`, if it says so.
    pub time: Option<String>,
    /// Those that have a Java frame.
    pub threads: Vec<Thread>,
    /// Frames with their files, such as `Shop.java`, that no earlier dump of the stream has told.
    pub files: Vec<(Arc<str>, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    pub name: String,
    /// The Java thread id.
    pub id: Option<u64>,
    /// An address or a system id, which tells threads apart where there is no Java id.
    pub native_id: Option<u64>,
    pub state: Option<State>,
    /// Nanoseconds on the CPU since it started.
    pub cpu: Option<u64>,
    /// Nanoseconds since it started.
    pub age: Option<u64>,
    /// `com.acme.Shop.add`, innermost first. A carrier's begin with its virtual thread's.
    pub frames: Vec<Arc<str>>,
    /// Whether the dump leaves out its outer frames, as `ThreadInfo.toString` does after eight.
    pub is_truncated: bool,
    /// The class of the object that it is blocked, parked or waiting on.
    pub lock: Option<String>,
    /// The name of the thread that holds that object.
    pub owner: Option<String>,
    /// Whether it is part of a cycle of threads that wait for each other.
    pub deadlocked: bool,
    /// A virtual thread that is listed on its own.
    pub is_virtual: bool,
}

impl Thread {
    /// What keeps its virtual thread on the carrier while that waits, as far as a dump shows.
    pub fn pin(&self) -> Option<String> {
        self.frames.iter().find(|it| &***it == "java.lang.VirtualThread.parkOnCarrierThread")?;
        let initialised = self.frames.iter().find_map(|frame| frame.strip_suffix(".<clinit>"));
        Some(
            initialised.map_or("synchronized or native code".into(), |it| {
                format!("the initialiser of {it}")
            }),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Runnable,
    Blocked,
    Waiting,
    TimedWaiting,
}

impl State {
    /// As `java.lang.Thread.State` spells it.
    pub fn name(self) -> &'static str {
        match self {
            State::Runnable => "RUNNABLE",
            State::Blocked => "BLOCKED",
            State::Waiting => "WAITING",
            State::TimedWaiting => "TIMED_WAITING",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<State> {
        let all = [State::Runnable, State::Blocked, State::Waiting, State::TimedWaiting];
        all.into_iter().find(|state| state.name() == name)
    }

    /// What a thread's innermost frame gives away, for dialects that name no state.
    pub(crate) fn of_frame(frame: &str) -> Option<State> {
        if frame.starts_with("java.lang.Thread.sleep")
            || frame == "java.lang.VirtualThread.parkNanos"
        {
            Some(State::TimedWaiting)
        } else if frame.starts_with("java.lang.Object.wait")
            || frame.ends_with(".Unsafe.park")
            || frame == "java.lang.VirtualThread.park"
        {
            Some(State::Waiting)
        } else {
            None
        }
    }
}

/// The first `2025-12-22 13:30:12` in the text, which may also be written with `/`, `T` or `at`.
pub(crate) fn find_time(text: &str) -> Option<String> {
    let shaped = |text: &[u8], shape: &[u8]| {
        let fits = |(byte, wanted): (&u8, &u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            b'-' => matches!(byte, b'-' | b'/'),
            _ => byte == wanted,
        };
        text.len() >= shape.len() && text.iter().zip(shape).all(fits)
    };
    let start = (0..text.len()).find(|&at| shaped(&text.as_bytes()[at..], b"0000-00-00"))?;
    let (date, rest) = text[start..].split_at(10);
    let clock = [" at ", " ", "T"].into_iter().find_map(|gap| rest.strip_prefix(gap))?;
    shaped(clock.as_bytes(), b"00:00:00")
        .then(|| format!("{} {}", date.replace('/', "-"), &clock[..8]))
}
