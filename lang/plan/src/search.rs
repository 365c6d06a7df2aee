//! What the search for `:hot` is given, and what it tells.

use serde::{Deserialize, Serialize};

/// The tasks of each round before the last are numbered from here, so that a script which wants the
/// first few waits for the search.
pub const FIRST_TRIAL_TASK: u64 = 1_000_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SearchPlan {
    /// The gate bits of the contexts whose calls are its tasks.
    pub roots: u16,
    /// Whether one of those is `:entry`, to which it may add.
    pub finds_entries: bool,
    /// A pattern for the classes that are no library's.
    pub own: Vec<String>,
    /// A thread with one of these frames has nothing to do.
    pub idle: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SearchStage {
    /// Only the roots are woven.
    #[default]
    Looking,
    Trying,
    Settled,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SearchProgress {
    pub stage: SearchStage,
    /// How many `:hot` stands for.
    pub methods: usize,
    /// How many stacks of tasks have been sampled.
    pub samples: u64,
    /// The traced methods that are no library's.
    pub own: Vec<String>,
    /// Each with its share of the samples.
    pub activities: Vec<(Activity, f64)>,
}

/// What some samples have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Activity {
    /// The innermost traced method, the application's if there is one.
    pub method: Option<String>,
    /// The application's innermost frame, traced or not.
    pub own: Option<String>,
    pub line: Option<i32>,
    /// The frame by which the stack enters its last library, or else the JDK.
    pub callee: Option<String>,
    /// The frame by which it last enters the JDK, and its innermost; unless it was running Java code.
    pub jdk: Option<String>,
    pub innermost: Option<String>,
    pub state: String,
}
