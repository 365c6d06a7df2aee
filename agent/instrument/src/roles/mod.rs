//! Methods that a pattern means although their own names do not say so.
//!
//! A lambda's body is a `Handler.handle`; so is a method that is referred to as one, when the
//! reference calls it, and one that a handler inherits, when it runs on a handler. Each is a *role*
//! of that method. The `survey` finds roles as classes are linked, `cases` turns them into what to
//! weave, and where a role depends on the call, a `guard` tells at its entry which case it is.

mod annotations;
mod calls;
mod cases;
mod claims;
mod guard;
mod overloads;
mod proxies;
mod survey;
mod types;
mod wrapping;

use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use jscript_plan::PatternId;
use rustc_hash::FxHashMap;

pub use cases::{Case, Cases};
pub use guard::{choose, leave};
pub use proxies::{shown_as_proxy, shown_if_found};
pub use survey::Survey;

use jscript_bus::lock;
use jscript_engine::Table;
use jscript_jvm::{MethodId, Ref, Tool, Weak};

#[derive(Default)]
pub struct Roles {
    pub classes: Mutex<FxHashMap<ClassKey, Entry>>,
    /// Calls that may yet reach a class that is not linked, by the class that they name.
    open_calls: Mutex<FxHashMap<String, Vec<Arc<calls::Call>>>>,
    annotations: annotations::Annotations,
    /// The methods that proxies stand in front of, by their numbers less one.
    fronted: Mutex<Vec<Shown>>,
    guards: Table<guard::Guard>,
}

/// A hash of a class's name and loader.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassKey(u64);

pub struct Entry {
    pub class: Weak,
    roles: ClassRoles,
    /// Counts the changes that its code must follow: all, those that a transformation has read, and
    /// those whose retransformation has ended.
    pub changes: u32,
    pub read: u32,
    pub woven: u32,
}

#[derive(Clone, Default)]
pub struct ClassRoles {
    /// Those that patterns ask for, and that it has only by way of others or of a superclass.
    pub annotations: Vec<String>,
    /// By name and descriptor.
    methods: FxHashMap<(String, String), Arc<SharedRoles>>,
}

/// Guards read them while the survey adds to them.
#[derive(Default)]
pub struct SharedRoles(RwLock<MethodRoles>);

#[derive(Default)]
struct MethodRoles {
    /// As [`ClassRoles::annotations`].
    annotations: Vec<String>,
    /// Each holds if any of its conditions does.
    roles: Vec<(Role, Vec<Condition>)>,
    /// On objects of these classes it runs only as `super.method()`, under its own name.
    overriders: Vec<Weak>,
    /// The choices with `+` that fit its name, though it overrides nothing of theirs.
    overloads: Vec<usize>,
    /// In a proxy, the number of the method that it stands in front of.
    front_of: Option<u32>,
    /// The numbers under which proxies stand in front of it.
    behind: Vec<u32>,
    /// The patterns for which such a proxy has counted the call.
    covered: Vec<PatternId>,
    /// The guard last woven into it.
    guard: Option<usize>,
}

#[derive(Clone, PartialEq)]
struct Role {
    patterns: Vec<PatternId>,
    shown: Option<Shown>,
    /// Which of its parameters is `args[0]`: those before were captured, and -1 is its receiver.
    first_argument: isize,
}

/// The name that results give a method in place of its own.
#[derive(Clone, PartialEq)]
pub struct Shown {
    pub class: String,
    pub method: String,
}

enum Condition {
    Always,
    /// The receiver is an instance of this class.
    Receiver(Weak),
    /// These are its nearest callers, innermost first: a method reference, and bridges on the way.
    CalledBy(Box<[MethodId]>),
    /// The receiver is a proxy around an instance of this class.
    Wraps(wrapping::Wrapped),
}

impl ClassKey {
    pub fn new(tool: &Tool, name: &str, loader: Option<Ref>) -> Self {
        ClassKey(jscript_inspect::identity(tool, name, loader))
    }
}

impl Roles {
    /// For the transformation that is to follow them.
    pub fn read(&self, class: ClassKey) -> Option<ClassRoles> {
        let mut classes = lock(&self.classes);
        let entry = classes.get_mut(&class)?;
        entry.read = entry.changes;
        Some(entry.roles.clone())
    }
}

impl ClassRoles {
    pub fn of(&self, name: &str, descriptor: &str) -> Option<&Arc<SharedRoles>> {
        (!self.methods.is_empty()).then(|| self.methods.get(&(name.into(), descriptor.into())))?
    }
}

impl SharedRoles {
    fn read(&self) -> RwLockReadGuard<'_, MethodRoles> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut MethodRoles) -> T) -> T {
        change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn annotations(&self) -> Vec<String> {
        self.read().annotations.clone()
    }

    /// For each role, the name that it gives the method, if it gives one.
    pub fn names(&self) -> Vec<Option<Shown>> {
        self.read().roles.iter().map(|(role, _)| role.shown.clone()).collect()
    }
}

impl MethodRoles {
    fn always_has(&self, at: usize) -> bool {
        let (role, conditions) = &self.roles[at];
        conditions.iter().any(|condition| matches!(condition, Condition::Always))
            && (role.shown.is_none() || self.overriders.is_empty())
    }
}

/// Adds what is new, and tells whether anything was.
fn merge<T: PartialEq>(known: &mut Vec<T>, more: impl IntoIterator<Item = T>) -> bool {
    let before = known.len();
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
    known.len() > before
}
