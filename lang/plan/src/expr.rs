//! The small language that runs at the probe site. It has no loops and no calls, so its time is
//! bounded by its size.

use serde::{Deserialize, Serialize};

use crate::{Field, PatternId, Value};

/// An index into the plan's `contexts`.
pub type ContextId = usize;

/// Names a place in the script's text, so that an error at the probe site can point to it.
pub type Place = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stmt {
    Aggregate {
        aggregation: usize,
        keys: Vec<Expr>,
        value: Option<Expr>,
        place: Place,
    },
    /// Assigns to the `self` variable at this index of `Plan::thread_variables`.
    SetThreadVariable(usize, Expr, Place),
    /// Assigns to one of the action's own variables, which are numbered from 0.
    SetVariable(usize, Expr),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
        place: Place,
    },
    /// Sends these values to the host, which runs the clause on them.
    Send(Vec<Read>),
    Usdt,
    Keep,
    /// Sends the event, with these values, to a recording.
    Record(Vec<Read>),
    /// Sends the entry to a call, or its exit, to a recording.
    Stamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Constant(Value),
    Read(Read),
    ThreadVariable(usize),
    Variable(usize),
    Unary(UnaryOp, Box<Expr>, Place),
    Binary(BinaryOp, Box<[Expr; 2]>, Place),
    /// `a && b && ...`
    All(Vec<Expr>, Place),
    /// `a || b || ...`
    Any(Vec<Expr>, Place),
    /// `if a { b } else { c }`
    Choose(Box<[Expr; 3]>, Place),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Not,
    Negate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `matches(text, glob)`
    Matches,
}

/// Something that an event can tell. Reading never fails: what cannot be told is `()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Read {
    Field(Field),
    /// A value of the target, such as `len(args[0].items)`.
    Target {
        root: Root,
        steps: Vec<Step>,
        form: Form,
    },
    Context(Context),
    /// `stack()`, or `stack(n)`.
    Stack {
        innermost: Option<usize>,
    },
    /// The innermost frame of the real stack that matches, with its line.
    Frame(PatternId),
    /// The value for this key in the thread's logging context.
    Mdc(String),
    Retainers,
    Holds,
    ProcessCpu,
    /// `recorded(name)`: false only in a recording that lacks the value of this name.
    Recorded(String),
}

/// Where a chain of fields starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    Arg(usize),
    /// All arguments, as an array. Takes no steps.
    Args,
    Receiver,
    Retval,
    Exception,
    /// That of a call that can suspend. Only the agent reads it.
    Continuation,
    Local(String),
    Static {
        class: String,
        field: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Field(String),
    /// A map's key, or an index, which counts from the end when negative, as in Rhai.
    Index(i64),
    /// `map["key"]`
    Key(String),
    /// An index or a key that is itself a [`Read::Target`], as in `receiver.cache[args[0]]`.
    At(Box<Read>),
    /// What a `ThreadLocal` holds for the event's thread.
    OfThread,
}

/// What is wanted of the value at a chain's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Form {
    /// For showing: long strings are cut.
    Copy,
    /// For testing: a string is whole, or is known not to be.
    Whole,
    /// The same with many more of a collection's items, for an index that the host works out.
    Items,
    ClassOf,
    Len,
    Id,
}

/// A question about the traced stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Context {
    Within(ContextId),
    Depth(Option<ContextId>),
    Path(Option<ContextId>),
    Caller,
    Task(ContextId),
    Calls(ContextId),
}
