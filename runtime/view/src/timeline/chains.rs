//! Chains of references, stored as one tree of steps.

use jscript_plan::{Link, Path, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// Longer chains, and further ones, end in a step that says so.
const LONGEST_CHAIN: usize = 64;
const MOST_STEPS: usize = 30_000;

#[derive(Default)]
pub struct Names {
    pub list: Vec<String>,
    index: FxHashMap<String, u32>,
}

impl Names {
    pub fn id(&mut self, name: &str) -> u32 {
        self.index.get(name).copied().unwrap_or_else(|| {
            self.index.insert(name.into(), self.list.len() as u32);
            self.list.push(name.into());
            self.list.len() as u32 - 1
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Root,
    /// Of any age: older than the trace, or not seen being made.
    Unfollowed,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Step {
    previous: Option<u32>,
    field: u32,
    #[serde(rename = "type")]
    class: u32,
    role: Role,
}

#[derive(Default)]
pub struct Chains {
    pub steps: Vec<Step>,
    index: FxHashMap<Step, u32>,
    known: FxHashMap<Path, Option<u32>>,
}

impl Chains {
    /// Takes a chain of `retainers()` or `holds()`, and returns its last step.
    pub fn add(&mut self, names: &mut Names, chain: &Value) -> Option<u32> {
        let Value::Path(chain) = chain else { return None };
        self.known.get(chain).copied().unwrap_or_else(|| {
            let last = self.add_steps(names, chain);
            self.known.insert(chain.clone(), last);
            last
        })
    }

    fn add_steps(&mut self, names: &mut Names, chain: &Path) -> Option<u32> {
        let mut previous = None;
        for (index, text) in chain.names().into_iter().enumerate() {
            let Link { mut via, class, is_new, linked_by } = Link::parse(text);
            if index == 0 && !via.is_empty() {
                let (field, class) = (names.id(""), names.id(std::mem::take(&mut via)));
                previous = Some(self.id(Step { previous, field, class, role: Role::Root }));
            }
            let field = match linked_by {
                "" => names.id(via),
                _ => names.id(&format!("{via} … {linked_by}")),
            };
            let role = if is_new { Role::New } else { Role::Unfollowed };
            let step = Step { previous, field, class: names.id(class), role };
            let is_full = self.steps.len() >= MOST_STEPS && !self.index.contains_key(&step);
            if is_full || index >= LONGEST_CHAIN {
                let (field, class) = (names.id(""), names.id("… and further"));
                return Some(self.id(Step { field, class, ..step }));
            }
            previous = Some(self.id(step));
        }
        previous
    }

    fn id(&mut self, step: Step) -> u32 {
        *self.index.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() as u32 - 1
        })
    }
}
