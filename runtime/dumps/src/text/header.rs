//! The line that opens a thread. A log may have put anything before it.

use crate::locks::{Entry, Lock};
use crate::{State, Thread};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// jstack, `jcmd Thread.print` and `kill -3`: `"main" #1 prio=5 tid=0x7f nid=0x2b runnable`
    HotSpot,
    /// Made from `ThreadInfo`: `"main" Id=1 RUNNABLE`, `"main" - Thread t@1`
    #[default]
    Management,
    /// `jcmd Thread.dump_to_file`: `#1 "main" RUNNABLE`
    DumpToFile,
    /// `jstack -F` and `-m`: `Thread 4242: (state = BLOCKED)`, `------- 4242 -------`
    Debugger,
    /// IBM and OpenJ9: `3XMTHREADINFO "main" J9VMThread:0x7f, state:R`
    Javacore,
    /// `"main" id=1 idx=0x4 tid=4242 prio=5 alive`
    JRockit,
}

#[derive(Default)]
pub struct Header {
    pub entry: Entry,
    pub dialect: Dialect,
    pub is_virtual: bool,
    /// Whether something stood before it, and so may stand before the thread's other lines.
    pub prefixed: bool,
    /// Only a quoted name, which the next line must bear out.
    pub doubtful: bool,
}

/// What may follow a thread's name.
const ATTRIBUTES: [&str; 13] = [
    "#",
    "daemon ",
    "prio=",
    "os_prio=",
    "tid=",
    "Id=",
    "id=",
    "ID=",
    "- Thread t@",
    "(TID:",
    "TID:",
    "J9VMThread:",
    "state=",
];

pub fn parse(line: &str) -> Option<Header> {
    match line.split_once('"') {
        Some((before, rest)) => dump_to_file(before, rest).or_else(|| quoted(before, rest)),
        None => debugger(line),
    }
}

fn dump_to_file(before: &str, rest: &str) -> Option<Header> {
    let (prefix, id) = before.strip_suffix(' ')?.rsplit_once('#')?;
    let id = Some(id.parse().ok()?);
    let (name, attributes) = rest.rsplit_once('"')?;
    let (state, is_virtual) = (named_state(attributes), attributes.starts_with(" virtual"));
    (attributes.is_empty() || is_virtual || state.is_some()).then(|| Header {
        entry: entry(Thread { name: name.into(), id, state, ..Thread::default() }),
        dialect: Dialect::DumpToFile,
        is_virtual,
        prefixed: !prefix.is_empty(),
        doubtful: false,
    })
}

fn quoted(before: &str, rest: &str) -> Option<Header> {
    let prefixed = !before.is_empty();
    // A name may hold quotes, so it ends at the first one that an attribute follows.
    let opens_attributes = |&at: &usize| {
        let after = rest[at + 1..].trim_start();
        ATTRIBUTES.iter().any(|it| after.starts_with(it)) || State::from_name(after).is_some()
    };
    let Some(end) = rest.match_indices('"').map(|(at, _)| at).find(opens_attributes) else {
        let name = rest.strip_suffix('"').filter(|_| !before.ends_with(" by "))?;
        let entry = entry(Thread { name: name.into(), ..Thread::default() });
        return Some(Header { entry, prefixed, doubtful: true, ..Header::default() });
    };
    let (name, attributes) = (&rest[..end], &rest[end + 1..]);
    let (attributes, owner) = split_owner(attributes);
    let dialect = match () {
        () if before.contains("3XMTHREADINFO") || attributes.contains("TID:") => Dialect::Javacore,
        () if attributes.contains(" idx=") => Dialect::JRockit,
        () if attributes.contains(" nid=") || attributes.contains(" tid=0x") => Dialect::HotSpot,
        () => Dialect::Management,
    };
    let state = named_state(attributes).or_else(|| described_state(attributes));
    let plausible = state.is_some() || attributes.contains("prio=") || attributes.contains(" t@");
    if dialect == Dialect::Management && !plausible {
        return None;
    }
    let number = |key| number_after(attributes, key);
    let time = |key, unit: &str, nanos: f64| {
        let (amount, _) = attributes.split_once(key)?.1.split_once(unit)?;
        // Some locales write a decimal comma.
        Some((amount.replace(',', ".").parse::<f64>().ok()? * nanos).round() as u64)
    };
    let mut entry = entry(Thread {
        name: name.into(),
        id: [" #", " Id=", " id=", " ID=", " t@"].into_iter().find_map(number),
        native_id: [" tid=", "J9VMThread:", "TID:"].into_iter().find_map(number),
        state,
        cpu: time(" cpu=", "ms", 1e6),
        age: time(" elapsed=", "s", 1e9),
        owner,
        ..Thread::default()
    });
    if let Some((_, lock)) =
        attributes.split_once(" on ").filter(|_| dialect == Dialect::Management)
    {
        entry.wait_for(Lock::parse(lock.trim_start_matches("lock=")));
    }
    Some(Header { entry, dialect, prefixed, ..Header::default() })
}

fn debugger(line: &str) -> Option<Header> {
    let (before, id, state) = if let Some((start, state)) = line.split_once(": (state = ") {
        let (before, id) = start.rsplit_once("Thread ")?;
        // Any other state only says that the debugger has stopped it.
        (before, id.trim_start_matches("t@"), state.starts_with("IN_").then_some(State::Runnable))
    } else {
        let (before, id) =
            line.strip_suffix(" -----------------")?.rsplit_once("----------------- ")?;
        (before, id.trim_start_matches("t@"), None)
    };
    let native_id = Some(id.parse().ok()?);
    Some(Header {
        entry: entry(Thread {
            name: format!("Thread {id}"),
            native_id,
            state,
            ..Thread::default()
        }),
        dialect: Dialect::Debugger,
        prefixed: !before.is_empty(),
        ..Header::default()
    })
}

fn entry(thread: Thread) -> Entry {
    Entry { thread, ..Entry::default() }
}

/// Takes `owned by "name" ...` off the end.
pub fn split_owner(text: &str) -> (&str, Option<String>) {
    let split = text.split_once(" owned by \"").or_else(|| text.split_once(" Owned by: \""));
    match split {
        Some((text, owner)) => (text, owner.rsplit_once('"').map(|(name, _)| name.into())),
        None => (text, None),
    }
}

pub fn named_state(text: &str) -> Option<State> {
    text.split([' ', '=', ',', ':', '(']).find_map(State::from_name)
}

/// For dumps older than `Thread.State`, and those of other makers.
fn described_state(attributes: &str) -> Option<State> {
    const PHRASES: [(&str, State); 13] = [
        (" runnable", State::Runnable),
        (" waiting for monitor entry", State::Blocked),
        (" in Object.wait()", State::Waiting),
        (" sleeping", State::TimedWaiting),
        ("state:R", State::Runnable),
        ("state:B", State::Blocked),
        ("state:MW", State::Blocked),
        ("state:CW", State::Waiting),
        ("state:P", State::Waiting),
        (", blocked", State::Blocked),
        (", waiting", State::Waiting),
        (", parked", State::Waiting),
        (" alive", State::Runnable),
    ];
    PHRASES.into_iter().find(|(phrase, _)| attributes.contains(phrase)).map(|(_, state)| state)
}

/// The decimal or `0x` number after the key.
pub fn number_after(text: &str, key: &str) -> Option<u64> {
    let (_, rest) = text.split_once(key)?;
    let (digits, radix) = rest.strip_prefix("0x").map_or((rest, 10), |hex| (hex, 16));
    let end = digits.find(|it: char| !it.is_digit(radix)).unwrap_or(digits.len());
    u64::from_str_radix(&digits[..end], radix).ok()
}
