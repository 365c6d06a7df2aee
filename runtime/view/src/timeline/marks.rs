//! Kept events that are neither calls nor about objects: pauses, waits, deadlocks and the rest.

use std::collections::BTreeMap;

use jscript_plan::{Field, Function, Key, Probe, Read, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Event;
use crate::{Aggregation, fmt_count, fmt_size, fmt_time, names};

/// Further marks of a kind are merged, by thread and label.
const MOST_OF_A_KIND: usize = 5000;
const MOST_MERGED: usize = 5000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mark {
    pub kind: &'static str,
    pub label: String,
    #[serde(skip)]
    pub pid: u32,
    pub lane: Option<usize>,
    pub start: u64,
    pub time: u64,
    /// The lane of the thread that `details` names as the owner.
    pub owner: Option<usize>,
    pub details: Vec<(&'static str, String)>,
}

const OWNER: &str = "Owner";

impl Mark {
    pub fn owner_name(&self) -> Option<&str> {
        self.details.iter().find(|(name, _)| *name == OWNER).map(|(_, owner)| owner.as_str())
    }

    fn stretch_over(&mut self, other: &Mark) {
        let end = (self.start + self.time).max(other.start + other.time);
        self.start = self.start.min(other.start);
        self.time = end - self.start;
    }
}

struct Merged {
    mark: Mark,
    count: u64,
    total: u64,
}

type MergeKey = (&'static str, Option<usize>, String);

#[derive(Default)]
pub struct Marks {
    single: Vec<Mark>,
    kinds: FxHashMap<&'static str, usize>,
    /// Each lane's last sample, which the next one lengthens if nothing has changed.
    last_sample: FxHashMap<Option<usize>, usize>,
    merged: FxHashMap<MergeKey, Merged>,
    /// For each kind that has lines, its events on each. Merging would lose them.
    pub(super) lines: BTreeMap<&'static str, Aggregation>,
}

impl Marks {
    pub(super) fn keep(&mut self, event: &Event) -> bool {
        let mark = describe(event);
        self.count_line(mark.kind, event);
        if let Probe::Sample { every } = event.probe
            && let Some(last) = self.last_sample.get(&mark.lane).map(|&it| &mut self.single[it])
            && (&last.label, &last.details) == (&mark.label, &mark.details)
            && (mark.kind == "deadlock"
                || mark.start - last.start.min(mark.start) <= last.time + every)
        {
            last.stretch_over(&mark);
            return true;
        }
        let of_kind = self.kinds.entry(mark.kind).or_default();
        if *of_kind < MOST_OF_A_KIND {
            *of_kind += 1;
            if matches!(event.probe, Probe::Sample { .. }) {
                self.last_sample.insert(mark.lane, self.single.len());
            }
            self.single.push(mark);
            return true;
        }
        let key = (mark.kind, mark.lane, mark.label.clone());
        if self.merged.len() >= MOST_MERGED && !self.merged.contains_key(&key) {
            return false;
        }
        let merged = self.merged.entry(key).or_insert_with(|| Merged {
            mark: mark.clone(),
            count: 0,
            total: 0,
        });
        merged.mark.stretch_over(&mark);
        merged.count += 1;
        merged.total = merged.total.saturating_add(mark.time);
        true
    }

    fn count_line(&mut self, kind: &'static str, event: &Event) {
        let method = [Field::Name, Field::Site].iter().find_map(|&it| event.field(it).as_text());
        if let (Some(method), &Value::Int(line)) = (method, event.field(Field::Line)) {
            let (name, keys) =
                (|| format!("{kind} events"), || ["name", "line"].map(Into::into).into());
            let counts = self
                .lines
                .entry(kind)
                .or_insert_with(|| Aggregation::new(&name(), Function::Count, None, keys()));
            counts.record(vec![Key::Text(method.into()), Key::Int(line)], None);
        }
    }

    /// In the order in which they began.
    pub(super) fn finish(self) -> Vec<Mark> {
        let mut marks = self.single;
        marks.extend(self.merged.into_values().map(|Merged { mark, count, total }| Mark {
            kind: "merged",
            label: format!("{} × {}", fmt_count(count), mark.label),
            details: vec![("Merged", format!("{} in all", fmt_time(total as f64)))],
            ..mark
        }));
        marks.sort_by_key(|mark| (mark.start, mark.lane));
        marks
    }
}

fn describe(event: &Event) -> Mark {
    let short = |field| names::short(event.text(field));
    let held_by = match event.text(Field::Owner) {
        "" => String::new(),
        owner => format!(", held by {owner}"),
    };
    let (kind, label) = match event.probe {
        Probe::Gc => ("gc", "GC pause".into()),
        Probe::LockWait => ("lock-wait", format!("waits for {}{held_by}", short(Field::Class))),
        Probe::Sample { .. } if *event.field(Field::Deadlocked) == Value::Bool(true) => {
            ("deadlock", format!("deadlocked on {}{held_by}", short(Field::Lock)))
        }
        Probe::Sample { .. } => ("sample", event.text(Field::State).into()),
        Probe::CpuSample { .. } => ("sample", format!("runs {}", short(Field::Name))),
        Probe::Throw { .. } => ("throw", format!("throws {}", short(Field::Thrown))),
        Probe::Catch { .. } => ("catch", format!("catches {}", short(Field::Thrown))),
        Probe::MethodEntry { .. } => ("entry", format!("enters {}", short(Field::Name))),
        Probe::Line { .. } => {
            ("line", format!("{}:{}", short(Field::Name), event.number(Field::Line)))
        }
        Probe::ClassLoad { .. } => ("class-load", format!("loads {}", short(Field::Class))),
        Probe::ThreadStart => ("thread", "starts".into()),
        Probe::ThreadEnd => ("thread", "ends".into()),
        _ => ("alloc", format!("makes {}", short(Field::Class))),
    };
    let end = event.number(Field::Ts).min(1 << 62);
    let time = match event.probe {
        Probe::Sample { every } | Probe::CpuSample { every } => every,
        _ => event.number(Field::Duration),
    };
    let details = event.reads.iter().zip(event.values).filter_map(detail).collect();
    let start = end.saturating_sub(time);
    Mark {
        kind,
        label,
        pid: event.pid,
        lane: event.lane,
        start,
        time: end - start,
        owner: None,
        details,
    }
}

fn detail((read, value): (&Read, &Value)) -> Option<(&'static str, String)> {
    let name = match read {
        Read::Stack { .. } | Read::Field(Field::Name) => "In",
        Read::Field(Field::Class) => "Class",
        Read::Field(Field::Thrown) => "Exception",
        Read::Field(Field::Message) => "Message",
        Read::Field(Field::Line) => "Line",
        Read::Field(Field::Size) => "Size",
        Read::Field(Field::Weight) => "Stands for",
        Read::Field(Field::Site) => "Made by",
        Read::Field(Field::Cause) => "Cause",
        Read::Field(Field::HeapUsed) => "Heap in use",
        Read::Field(Field::Owner) => OWNER,
        Read::Field(Field::Loader) => "Loader",
        Read::Field(Field::Source) => "Source",
        Read::Field(Field::Lock) => "Lock",
        _ => return None,
    };
    let text = match value {
        Value::Unit => return None,
        Value::Text(text) => text.to_string(),
        Value::Path(path) => path.split_last()?.0.to_string(),
        &Value::Int(bytes) if *read != Read::Field(Field::Line) => fmt_size(bytes as f64),
        other => other.to_string(),
    };
    Some((name, text))
}
