//! The lines under a thread's header that are not frames: its state, its locks, its CPU time.

use super::header::{named_state, number_after, split_owner};
use crate::locks::{Entry, Lock};

pub enum Detail {
    /// It told something of the thread, or is known to tell nothing.
    Noted,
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
pub fn read(line: &str, entry: &mut Entry, after_stack: bool) -> Option<Detail> {
    let after = |phrase: &str| line.split_once(phrase).map(|(_, rest)| rest);
    if let Some(state) = after("Thread.State: ") {
        entry.thread.state = named_state(state).or(entry.thread.state);
        if let Some((_, lock)) = state.split_once(" on ") {
            wait_for(entry, lock);
        }
    } else if STACK_ENDINGS.iter().any(|ending| line.contains(ending)) {
        return Some(Detail::EndOfStack);
    } else if let Some(lock) = marked(line, &WAITS) {
        wait_for(entry, lock);
    } else if let Some(lock) = marked(line, &HOLDS)
        .or_else(|| line.rsplit_once("- ").filter(|_| after_stack).map(|it| it.1))
    {
        entry.held.extend(Lock::parse(lock).id);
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

/// What follows one of the phrases, where a dash or a javacore's tag sets it apart from prose.
fn marked<'a>(line: &'a str, phrases: &[&str]) -> Option<&'a str> {
    ["-", "THREADBLOCK", "STACKTRACE"].into_iter().find_map(|mark| {
        line.match_indices(mark).find_map(|(at, _)| {
            let rest = line[at + mark.len()..].trim_start();
            phrases.iter().find_map(|phrase| rest.strip_prefix(phrase))
        })
    })
}

fn wait_for(entry: &mut Entry, text: &str) {
    let (lock, owner) = split_owner(text);
    entry.wait_for(Lock::parse(lock));
    entry.thread.owner = entry.thread.owner.take().or(owner);
}
