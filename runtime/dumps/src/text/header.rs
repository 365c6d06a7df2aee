//! The line that opens a thread. A log may have put anything before it.

use memchr::memmem;

use crate::locks::{Entry, Lock, Owner};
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
    /// IntelliJ's debugger: `"main@1" prio=5 tid=0x1 nid=NA runnable`; and its reports of freezes:
    /// `"main" prio=0 tid=0x0 nid=0x0 runnable`
    Idea,
    /// `Name: main`, and `State: RUNNABLE` on the next line
    JConsole,
}

#[derive(Default)]
pub struct Header {
    pub entry: Entry,
    pub dialect: Dialect,
    pub is_virtual: bool,
    /// How many words stood before it, and so may stand before the thread's other lines.
    pub prefix: usize,
    /// Only a name, which the next line must bear out.
    pub doubtful: bool,
}

impl Header {
    pub fn is_prefixed(&self) -> bool {
        self.prefix > 0
    }

    pub fn is_borne_out_by(&self, line: &[u8]) -> bool {
        if self.dialect == Dialect::JConsole {
            let line = String::from_utf8_lossy(line);
            return line.split_once("State: ").and_then(|(_, state)| named_state(state)).is_some();
        }
        memmem::find(line, b"Thread.State: ").is_some()
            || !self.is_prefixed() && line.starts_with(b"at ")
    }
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
    let header = match line.split_once('"') {
        Some((before, rest)) => dump_to_file(before, rest).or_else(|| quoted(before, rest)),
        None => debugger(line),
    };
    match header {
        Some(header) if !header.doubtful => Some(header),
        doubtful => jconsole(line).or(doubtful),
    }
}

/// Whether a line that is no header shows that one was missed. A state comes before any frame.
pub fn is_remains(line: &str, is_past_state: bool) -> bool {
    line.contains(" tid=0x") && line.contains("prio=")
        || is_past_state && line.contains("java.lang.Thread.State: ")
}

/// The words of a log in what stands before a name.
pub fn prefix_of(before: &str) -> usize {
    let words = before.split_ascii_whitespace();
    words.clone().count() - usize::from(words.last().is_some_and(is_dump_to_file_id))
}

fn is_dump_to_file_id(word: &str) -> bool {
    word.strip_prefix('#').is_some_and(|id| id.parse::<u64>().is_ok())
}

fn jconsole(line: &str) -> Option<Header> {
    let (before, name) = line.split_once("Name: ")?;
    (before.is_empty() || before.ends_with(' ')).then(|| Header {
        entry: entry(Thread { name: name.into(), ..Thread::default() }),
        dialect: Dialect::JConsole,
        prefix: prefix_of(before),
        doubtful: true,
        ..Header::default()
    })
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
        prefix: prefix_of(prefix),
        doubtful: false,
    })
}

fn quoted(before: &str, rest: &str) -> Option<Header> {
    let prefix = prefix_of(before);
    // A name may hold quotes, so it ends at the first one that an attribute follows.
    let opens_attributes = |&at: &usize| {
        let after = rest[at + 1..].trim_start();
        ATTRIBUTES.iter().any(|it| after.starts_with(it)) || State::from_name(after).is_some()
    };
    let Some(end) = rest.match_indices('"').map(|(at, _)| at).find(opens_attributes) else {
        let name = rest.strip_suffix('"').filter(|_| !before.ends_with(" by "))?;
        let entry = entry(Thread { name: name.into(), ..Thread::default() });
        return Some(Header { entry, prefix, doubtful: true, ..Header::default() });
    };
    let (name, attributes) = (&rest[..end], &rest[end + 1..]);
    let (attributes, owner) = split_owner(attributes);
    let dialect = match () {
        () if before.contains("3XMTHREADINFO") || attributes.contains("TID:") => Dialect::Javacore,
        () if attributes.contains(" idx=") => Dialect::JRockit,
        () if attributes.contains(" nid=NA") || attributes.contains(" tid=0x0 ") => Dialect::Idea,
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
        ..Thread::default()
    });
    entry.name_owner(owner);
    entry.lists_released_monitor = dialect == Dialect::HotSpot;
    if dialect == Dialect::Idea {
        entry.thread.id = entry.thread.native_id.take().filter(|&id| id != 0);
        if entry.thread.id.is_some() {
            entry.thread.name = without_debugger_id(name).into();
        }
    }
    if let Some((_, lock)) =
        attributes.split_once(" on ").filter(|_| dialect == Dialect::Management)
    {
        entry.wait_for(Lock::parse(lock.trim_start_matches("lock=")));
    }
    Some(Header { entry, dialect, prefix, ..Header::default() })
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
        prefix: prefix_of(before),
        ..Header::default()
    })
}

fn entry(thread: Thread) -> Entry {
    Entry { thread, ..Entry::default() }
}

/// IntelliJ's debugger writes `main@1`.
pub fn without_debugger_id(name: &str) -> &str {
    name.rsplit_once('@').filter(|(_, id)| id.parse::<u64>().is_ok()).map_or(name, |(name, _)| name)
}

/// Takes `owned by "name" Id=7`, or JConsole's `owned by: name`, off the end.
pub fn split_owner(text: &str) -> (&str, Option<Owner>) {
    let split = text.split_once(" owned by \"").or_else(|| text.split_once(" Owned by: \""));
    if let Some((text, owner)) = split {
        let owner = owner.rsplit_once('"').map(|(name, rest)| Owner {
            name: name.into(),
            id: [" Id=", " id=", " t@"].into_iter().find_map(|key| number_after(rest, key)),
        });
        return (text, owner);
    }
    match text.split_once(" owned by: ") {
        Some((text, name)) => (text, Some(Owner { name: name.into(), id: None })),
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
