//! The plan: a script reduced to what a source of events needs to know.

pub(crate) mod needs;

use serde::{Deserialize, Serialize};

use needs::Needs;

use crate::{ContextId, Expr, Function, PatternId, Place, Probe, SearchPlan, Stmt, Unit, Value};

/// How many different patterns one script may give to context functions. Each is one bit of a
/// thread's gate.
pub const MAX_CONTEXTS: usize = 15;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Each distinct pattern of the script, as the strings that make it up.
    pub patterns: Vec<Vec<String>>,
    /// The patterns that are given to context functions.
    pub contexts: Vec<PatternId>,
    /// One rule for each probe of each clause, in the order written.
    pub rules: Vec<Rule>,
    pub aggregations: Vec<Aggregation>,
    /// The first values of the `self` variables that live at the probe site.
    pub thread_variables: Vec<Value>,
    /// If a pattern has `:hot`.
    pub search: Option<SearchPlan>,
    /// A call context stays on its thread.
    pub same_thread: bool,
    /// Follows from the rest.
    pub needs: Needs,
}

impl Plan {
    pub fn context_of(&self, pattern: PatternId) -> Option<ContextId> {
        self.contexts.iter().position(|&known| known == pattern)
    }
}

/// What happens when one probe of a clause fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The clause's position in the script. A clause runs once for an event, however many of its
    /// probes match.
    pub clause: usize,
    pub probe: Probe,
    /// Tested where the event happens. For a host clause this is the part that can be.
    pub predicate: Option<(Expr, Place)>,
    /// A host clause's action is one [`Stmt::Send`].
    pub action: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aggregation {
    /// Without the `@`; empty for the unnamed one.
    pub name: String,
    pub function: Function,
    pub unit: Option<Unit>,
    /// Each key as the script wrote it, for column headings.
    pub keys: Vec<String>,
    /// Whether its values are the times of calls, each of which includes its callees'.
    pub inclusive: bool,
}
