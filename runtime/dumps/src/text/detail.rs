//! The lines under a thread's header that are not frames: its state, its locks, its CPU time.

use super::header::{Dialect, Header, named_state, number_after, split_owner, without_debugger_id};
use crate::locks::{Entry, Lock, Owner};
use crate::log::without_words;

pub enum Detail {
    /// It told something of the thread, or is known to tell nothing.
    Noted,
    /// It told of a lock that the frame before it holds or wants.
    Lock,
    /// The frames that would follow are left out.
    Truncated,
    /// The frames that follow are those of the virtual thread that it carries.
    Mounted,
    /// No more frames follow.
    EndOfStack,
}

const WAITS: [&str; 11] = [
    "waiting to lock ",
    "parking to wait for ",
    "waiting to re-lock in wait() ",
    "waiting on ",
    "blocked on ",
    "Blocked on: ",
    "Parked on: ",
    "Waiting on: ",
    "Waiting for notification on: ",
    "Blocked trying to get lock: ",
    "Parking to wait for: ",
];
const HOLDS: [&str; 4] = ["locked ", "Locked ", "(entered lock: ", "Holding lock: "];
/// Locks that the JIT has removed, which no other thread can see.
const REMOVED: [&str; 1] = ["eliminated "];
const STACK_ENDINGS: [&str; 5] = [
    "Locked ownable synchronizers",
    "Locked synchronizers",
    "Number of locked synchronizers",
    "-- end of trace",
    "Native callstack",
];
/// The last two are a javacore's other lines about a thread, and native frames.
const NOISE: [&str; 6] = [
    "JavaThread state:",
    "Carrying virtual thread",
    "Lock released while",
    "- None",
    "3XM",
    " + 0x",
];

/// Adds what the line tells to the thread. `None` if it is no line of a thread.
pub fn read(line: &str, header: &mut Header, after_stack: bool) -> Option<Detail> {
    let is_prefixed = header.is_prefixed();
    let text = String::from_utf8_lossy(without_words(line.as_bytes(), header.prefix));
    let Header { entry, dialect, .. } = header;
    let after = |phrase: &str| line.split_once(phrase).map(|(_, rest)| rest);
    let marked = |phrases| marked(line, phrases, is_prefixed);
    let is_jconsole = *dialect == Dialect::JConsole && entry.thread.frames.is_empty();
    if let Some(state) = after(if is_jconsole { "State: " } else { "Thread.State: " }) {
        entry.thread.state = named_state(state).or(entry.thread.state);
        if let Some((_, lock)) = state.split_once(" on ") {
            wait_for(entry, lock);
        }
    } else if STACK_ENDINGS.iter().any(|ending| line.contains(ending)) {
        return Some(Detail::EndOfStack);
    } else if line == "..." || text == "..." {
        return Some(Detail::Truncated);
    } else if let Some(lock) = marked(&WAITS) {
        wait_for(entry, lock);
        return Some(Detail::Lock);
    } else if let Some(lock) = marked(&HOLDS).filter(|_| !after_stack) {
        entry.monitors.push(Lock::parse(lock));
        return Some(Detail::Lock);
    } else if marked(&REMOVED).is_some() {
        return Some(Detail::Lock);
    } else if after_stack && let Some(lock) = marked(&HOLDS).or_else(|| after_last_dash(line)) {
        entry.synchronizers.extend(Lock::parse(lock).id);
    } else if let Some(owner) = dropwizard_owner(&text).or_else(|| dropwizard_owner(line)) {
        entry.name_owner(Some(owner));
    } else if *dialect == Dialect::Idea && read_idea(&text, entry) {
        // It is noted.
    } else if is_jconsole && (line.contains("Total blocked: ") || line.ends_with("Stack trace:")) {
        // It tells nothing.
    } else if line.contains("Mounted virtual thread") {
        return Some(Detail::Mounted);
    } else if let Some(id) = number_after(line, "java/lang/Thread getId:") {
        entry.thread.id = Some(id);
    } else if let Some(total) = after("CPU usage total: ") {
        let seconds = total.split(' ').next()?.parse::<f64>().ok()?;
        entry.thread.cpu = Some((seconds * 1e9).round() as u64);
    } else if !NOISE.iter().any(|noise| line.contains(noise)) {
        return None;
    }
    Some(Detail::Noted)
}

/// Whether a line that [`read`] does not know is spelled like a frame or a lock.
pub fn is_unknown(text: &str) -> bool {
    let names_object = text.contains("<0x") || text.contains("(a ") || text.contains('@');
    let names_method = |frame: &str| frame.split(' ').next().is_some_and(|it| it.contains('.'));
    text.starts_with("- ") && names_object
        || text.strip_prefix("at ").is_some_and(names_method)
        || text.starts_with("owned by")
}

/// What follows one of the phrases, where a dash or a javacore's tag sets it apart from prose.
fn marked<'a>(line: &'a str, phrases: &[&str], is_prefixed: bool) -> Option<&'a str> {
    if !is_prefixed && !line.starts_with(['-', '^']) {
        return None;
    }
    ["-", "THREADBLOCK", "STACKTRACE"].into_iter().find_map(|mark| {
        line.match_indices(mark).find_map(|(at, _)| {
            let rest = line[at + mark.len()..].trim_start();
            phrases.iter().find_map(|phrase| rest.strip_prefix(phrase))
        })
    })
}

fn after_last_dash(line: &str) -> Option<&str> {
    line.rsplit_once("- ").map(|(_, rest)| rest)
}

/// `owned by main id=1`, on a line of its own.
fn dropwizard_owner(text: &str) -> Option<Owner> {
    let (name, id) = text.strip_prefix("owned by ")?.rsplit_once(" id=")?;
    Some(Owner { name: name.into(), id: Some(id.parse().ok()?) })
}

/// False if it is none of IntelliJ's own lines.
fn read_idea(text: &str, entry: &mut Entry) -> bool {
    let waiting = text.strip_prefix("waiting for ");
    if let Some((owner, lock)) = waiting.and_then(|it| it.rsplit_once(" to release lock on ")) {
        entry.wait_for(Lock::parse(lock));
        entry.name_owner(Some(Owner { name: without_debugger_id(owner).into(), id: None }));
    } else if let Some(lock) = text.strip_prefix("on ") {
        wait_for(entry, lock);
    } else {
        return text.starts_with("blocks ") || ["(in native)", "(suspended)"].contains(&text);
    }
    true
}

fn wait_for(entry: &mut Entry, text: &str) {
    let (lock, owner) = split_owner(text);
    entry.wait_for(Lock::parse(lock));
    entry.name_owner(owner);
}
