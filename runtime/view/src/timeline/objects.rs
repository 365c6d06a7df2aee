//! What is known of each object: who made it, what became of it, and what holds it.

use std::collections::BTreeMap;

use jscript_plan::{Field, Probe, Read, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Event;
use super::chains::{Chains, Names};

/// A pid, and an `id()` in that process.
pub type ObjectId = (u32, u64);

const MOST_OBJECTS: usize = 4_000_000;
/// The largest classes give way first; their other objects are merged by site and fate.
const MOST_SINGLE: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Collected,
    Survived,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Made {
    pub lane: usize,
    at: u64,
    site: u32,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    #[serde(rename = "type")]
    class: u32,
    #[serde(skip_serializing_if = "is_one")]
    count: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub made: Option<Made>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fate: Option<Fate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_by: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds: Vec<(u32, u64)>,
}

fn is_one(count: &u64) -> bool {
    *count == 1
}

#[derive(Default)]
pub struct Objects {
    by_id: FxHashMap<ObjectId, Instance>,
    pub names: Names,
    pub chains: Chains,
}

impl Objects {
    pub fn name(&mut self, id: ObjectId, class: &str) -> Option<&mut Instance> {
        if self.by_id.len() >= MOST_OBJECTS && !self.by_id.contains_key(&id) {
            return None;
        }
        Some(self.by_id.entry(id).or_insert_with(|| Instance {
            class: self.names.id(class),
            count: 1,
            bytes: 0,
            made: None,
            fate: None,
            held_by: None,
            holds: Vec::new(),
        }))
    }

    /// An object's events may come in any order.
    pub(super) fn keep(&mut self, event: &Event) -> bool {
        let &Value::Int(id) = event.find(|read| matches!(read, Read::Target { .. })) else {
            return false;
        };
        let Objects { names, chains, .. } = self;
        let made = event.lane.map(|lane| Made {
            lane,
            at: event.number(Field::Ts),
            site: names.id(event.text(Field::Site)),
        });
        let held_by = chains.add(names, event.find(|read| *read == Read::Retainers));
        let holds = match event.find(|read| *read == Read::Holds) {
            Value::List(list) => {
                sum(list.iter().filter_map(|it| Some((chains.add(names, it)?, 1))))
            }
            _ => Vec::new(),
        };
        let Some(object) = self.name((event.pid, id as u64), event.text(Field::Class)) else {
            return false;
        };
        object.bytes = object.bytes.max(event.number(Field::Size));
        match event.probe {
            Probe::Alloc { .. } => object.made = made,
            Probe::Free { .. } => object.fate = Some(Fate::Collected),
            Probe::Survivor { .. } => {
                (object.fate, object.held_by, object.holds) =
                    (Some(Fate::Survived), held_by, holds);
            }
            _ if object.fate.is_none() => (object.held_by, object.holds) = (held_by, holds),
            _ => {}
        }
        true
    }

    /// The objects in the order in which they were made, and where each of `receivers` is among them.
    pub(super) fn take(
        &mut self,
        receivers: &FxHashSet<ObjectId>,
    ) -> (Vec<Instance>, FxHashMap<ObjectId, usize>) {
        let mut all: Vec<(ObjectId, Instance)> =
            std::mem::take(&mut self.by_id).into_iter().collect();
        all.sort_unstable_by_key(|(id, object)| (object.made.map(|made| made.at), *id));
        let quota = quota(all.iter().map(|(_, object)| object.class));
        let mut singles: FxHashMap<u32, usize> = FxHashMap::default();
        let mut groups = FxHashMap::default();
        let mut instances: Vec<Instance> = Vec::new();
        let mut places = FxHashMap::default();
        for (id, object) in all {
            let seen = singles.entry(object.class).or_default();
            *seen += 1;
            let origin = object.made.map(|made| (made.lane, made.site));
            let key = (object.class, origin, object.fate, object.held_by);
            let place = match *seen <= quota {
                true => instances.len(),
                false => *groups.entry(key).or_insert(instances.len()),
            };
            match instances.get_mut(place) {
                Some(group) => {
                    group.count += 1;
                    group.bytes = group.bytes.saturating_add(object.bytes);
                    group.holds = sum(group.holds.iter().copied().chain(object.holds));
                }
                None => instances.push(object),
            }
            if receivers.contains(&id) {
                places.insert(id, place);
            }
        }
        (instances, places)
    }
}

fn sum(counts: impl Iterator<Item = (u32, u64)>) -> Vec<(u32, u64)> {
    let mut sums = BTreeMap::new();
    counts.for_each(|(step, count)| *sums.entry(step).or_default() += count);
    sums.into_iter().collect()
}

/// How many objects of each class can stay single.
fn quota(classes: impl Iterator<Item = u32>) -> usize {
    let mut sizes: FxHashMap<u32, usize> = FxHashMap::default();
    classes.for_each(|class| *sizes.entry(class).or_default() += 1);
    let mut sizes: Vec<usize> = sizes.into_values().collect();
    sizes.sort_unstable();
    let mut left = MOST_SINGLE;
    for (index, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index);
        if *size > share {
            return share;
        }
        left -= size;
    }
    usize::MAX
}
