//! The two JSON dialects: `jcmd Thread.dump_to_file -format=json` and Spring Boot's actuator.
//!
//! Threads are taken as they come, so a document that is cut short still gives those before the cut.

use std::fmt::{self, Formatter};
use std::io::Read;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::dump::find_time;
use crate::frame::{Names, Slash};
use crate::locks::{self, Entry, Lock};
use crate::{Dump, State, Thread};

const OPENINGS: [&str; 3] = [r#"{"threadDump":{"#, r#"{"threads":[{"#, r#"[{"threadName":"#];
/// An opening with its white space is no longer.
const LONGEST_OPENING: u64 = 64;

/// Reads no further than it must, since a pipe may have no more for a long time.
pub fn begins_dump(input: impl Read) -> bool {
    let (mut input, mut start, mut byte) = (input.take(LONGEST_OPENING), Vec::new(), [0]);
    while OPENINGS.iter().any(|it| it.as_bytes().starts_with(&start)) {
        if OPENINGS.iter().any(|it| it.as_bytes() == start) {
            return true;
        }
        if input.read_exact(&mut byte).is_err() {
            break;
        }
        start.extend(byte.trim_ascii());
    }
    false
}

/// Reads one document and no further. The error tells why it ended early.
pub fn read(input: impl Read, names: &mut Names) -> (Dump, Option<serde_json::Error>) {
    let mut found = Found { names, dump: Dump::default(), entries: Vec::new() };
    let walk = Walk { found: &mut found, items_are_threads: true };
    let error = walk.deserialize(&mut serde_json::Deserializer::from_reader(input)).err();
    (Dump { threads: locks::resolve(found.entries, &FxHashMap::default()), ..found.dump }, error)
}

struct Found<'a> {
    names: &'a mut Names,
    dump: Dump,
    entries: Vec<Entry>,
}

/// Descends through the containers to the lists of threads.
struct Walk<'a, 'b> {
    found: &'a mut Found<'b>,
    items_are_threads: bool,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("threads")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "threadDump" | "threadContainers" | "threads" => {
                    map.next_value_seed(Walk {
                        found: self.found,
                        items_are_threads: key == "threads",
                    })?;
                }
                "time" => {
                    self.found.dump.time = map.next_value::<Value>()?.as_str().and_then(find_time)
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if self.items_are_threads {
            while let Some(thread) = items.next_element()? {
                self.found.add(&thread);
            }
        } else {
            while items
                .next_element_seed(Walk { found: self.found, items_are_threads: false })?
                .is_some()
            {}
        }
        Ok(())
    }
}

/// jcmd's members, with the actuator's as aliases or beside them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JsonThread {
    #[serde(alias = "threadName")]
    name: Option<String>,
    #[serde(alias = "threadId")]
    tid: Value,
    #[serde(alias = "threadState")]
    state: Option<String>,
    #[serde(rename = "virtual")]
    is_virtual: bool,
    stack: Vec<String>,
    stack_trace: Vec<JsonFrame>,
    #[serde(alias = "waitingOn", alias = "lockName")]
    blocked_on: Option<String>,
    park_blocker: Value,
    monitors_owned: Vec<Monitors>,
    lock_owner_name: Option<String>,
    lock_owner_id: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonFrame {
    class_name: String,
    method_name: String,
    file_name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Monitors {
    /// `null` stands for a monitor that the JIT has removed.
    locks: Vec<Option<String>>,
}

impl Found<'_> {
    fn add(&mut self, json: &JsonThread) {
        let mut name = |written: &str, line: &str| {
            self.names.of(written.as_bytes(), Slash::EndsModule, line.as_bytes())
        };
        let mut frames: Vec<_> = json
            .stack
            .iter()
            .map(|line| name(line.split('(').next().unwrap_or(line), line))
            .collect();
        for JsonFrame { class_name, method_name, file_name } in &json.stack_trace {
            let written = format!("{class_name}.{method_name}");
            frames.push(name(
                &written,
                &format!("{written}({}:0)", file_name.as_deref().unwrap_or("")),
            ));
        }
        // JDK 21 does not mark them.
        let is_virtual = json.is_virtual
            || frames.last().is_some_and(|it| &**it == "java.lang.VirtualThread.run");
        let thread = Thread {
            name: json.name.clone().unwrap_or_default(),
            id: json.tid.as_u64().or_else(|| json.tid.as_str()?.parse().ok()),
            state: json.state.as_deref().and_then(State::from_name),
            owner: json.lock_owner_name.clone(),
            frames,
            is_virtual,
            ..Thread::default()
        };
        let held = json.monitors_owned.iter().flat_map(|monitors| &monitors.locks).flatten();
        let monitors = held.map(|lock| Lock::parse(lock)).collect();
        let owner_id = json.lock_owner_id.as_u64();
        let mut entry = Entry { thread, monitors, owner_id, ..Entry::default() };
        if let Some(lock) = json.blocked_on.as_deref().or(json.park_blocker["object"].as_str()) {
            entry.wait_for(Lock::parse(lock));
        }
        self.entries.push(entry);
    }
}
