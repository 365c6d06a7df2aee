//! What the host and the agent agree on before tracing: the plan, the probes and their fields,
//! patterns, and the values that events carry.

mod expr;
mod fold;
mod hand_offs;
mod kept;
mod link;
mod measure;
pub mod ops;
mod path;
mod pattern;
mod plan;
mod probe;
mod reads;
mod search;
pub mod table;
mod value;
mod walltime;

pub use expr::{BinaryOp, Context, ContextId, Expr, Form, Place, Read, Root, Step, Stmt, UnaryOp};
pub use hand_offs::RowPart;
pub use link::Link;
pub use measure::{Buckets, Function, Number, Stats, Unit};
pub use path::Path;
pub use pattern::{
    Alias, Alternative, Found, MethodFacts, MethodKey, Pattern, PatternError, SharedFound,
    TypeFacts, add_entry_points, app_package, family, is_generated_helper, is_interface_proxy,
    is_jdk_class, java_signature, java_type_name, nearest_names, proxied_class, split_package,
};
pub use plan::needs::{CALLS_GATE, Needs, PASSED_GATE, Sampled, StackNeeds, required_context};
pub use plan::{Aggregation, MAX_CONTEXTS, Plan, Rule};
pub use probe::{Field, PatternId, Probe};
pub use search::{Activity, FIRST_TRIAL_TASK, SearchPlan, SearchProgress, SearchStage};
pub use value::{
    CallNode, Contents, Flaw, HandOffs, Key, LONGEST_SHOWN, Object, Text, Value, cut_key, cut_text,
};
pub use walltime::walltime;
