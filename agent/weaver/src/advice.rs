//! How the agent tells the weaver what to insert.

use crate::{Kind, Method};

/// Chooses the calls to insert.
pub trait Advice {
    /// Called for every method that has code. `None` leaves the method alone.
    fn begin(&mut self, method: &Method) -> Option<Wants>;

    /// The calls for one point of the method last begun. `Entry`, `Return` and `Unwind` are asked
    /// once each, first and in that order; the other points follow in the order of the code.
    fn calls(&mut self, point: Point) -> Vec<Call>;
}

/// The points that are offered only on request, because finding them takes an analysis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    pub lines: bool,
    pub allocations: bool,
    pub invocations: bool,
}

/// A place where calls can go.
///
/// Where a method holds a monitor that no handler would release, as in the handler that ends a
/// `synchronized` block, no point is offered: a call there would stop the JIT compiling it.
#[derive(Clone, Copy, Debug)]
pub enum Point<'p> {
    /// Once for each call, before the first instruction.
    Entry,
    /// Before each return instruction.
    Return,
    /// In a catch-all after the method's own handlers; the exception is then rethrown. It covers
    /// neither the `Entry` and `Return` calls nor a constructor's `super(...)` or `this(...)`.
    Unwind,
    /// One of the method's handlers begins, before its line does. Only a `catch` of the source is typed.
    Handler { typed: bool },
    /// Right before `super(...)` or `this(...)`, whose arguments are already on the stack.
    BeforeDelegation { class: &'p str, descriptor: &'p str },
    /// Right after it.
    AfterDelegation { class: &'p str },
    /// A source line begins.
    Line { line: u16, locals: &'p [Local] },
    /// A method of an object is about to be called, with one other object as its argument.
    Invocation { name: &'p str },
    /// Right before the constructor of a new object is called, whose arguments are already on the stack.
    Construction { class: &'p str },
    /// A new object is on top of the stack, constructed. For an array, `class` is its descriptor
    /// and `dimensions` the number of levels that were made; for any other object that is 0.
    Allocation { class: &'p str, dimensions: u8, line: Option<u16> },
}

/// A named local variable that is in scope, and that the verifier lets us read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    pub name: String,
    pub slot: u16,
    pub kind: Kind,
}

/// Where a value comes from. One that is missing or of the wrong kind is passed as 0 or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Null in a static method, and in a constructor until its delegation has returned.
    This,
    /// As it was passed, even if the method has assigned to it since.
    Parameter(usize),
    /// The return value, the exception, the new object or the argument.
    Top,
    /// The object that a [`Point::Invocation`] is on.
    Callee,
    /// One of the locals that a [`Point::Line`] offered.
    Local { slot: u16, kind: Kind },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An `int` that takes no constant-pool entry. HotSpot merges pools at every
    /// retransformation, so constants that differ between traces would grow them for ever.
    Short(i16),
    /// The `long` local of the frame that [`Call::token`] names: 0 until a call sets it.
    Token,
    /// The `int` that the helper's `inCase(long, int, int)` makes of token 0 and these two.
    InCase {
        case: u8,
        value: i16,
    },
    /// Only first, and at [`Point::Unwind`]: the exception, which the method must give back. The frame
    /// then needs no room to keep it in.
    Exception,
    /// An `int`: the source line most recently begun in this frame, or 0.
    Line,
    /// A primitive widened to `long`; `float` and `double` as the bits of the `double`.
    Long(Option<Source>),
    Object(Option<Source>),
    /// The class being woven, as an `Object`; null unless [`crate::ClassFile::can_name_itself`].
    OwnClass,
    /// A new `long[]`.
    Longs(Vec<Source>),
    /// A new `Object[]`.
    Objects(Vec<Source>),
}

/// A call of one of the helper's static methods, whose descriptor follows from the arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub method: &'static str,
    pub arguments: Vec<Argument>,
    /// Whether the method returns a `long`, the new token, rather than nothing.
    pub sets_token: bool,
    /// Which of the frame's tokens it reads or sets.
    pub token: u8,
}

impl Argument {
    pub(crate) fn sources(&self) -> &[Source] {
        match self {
            Self::Short(_) | Self::InCase { .. } | Self::Token | Self::Line => &[],
            Self::Exception | Self::OwnClass => &[],
            Self::Long(source) | Self::Object(source) => source.as_slice(),
            Self::Longs(sources) | Self::Objects(sources) => sources,
        }
    }

    fn descriptor(&self) -> &'static str {
        match self {
            Self::Short(_) | Self::InCase { .. } | Self::Line => "I",
            Self::Token | Self::Long(_) => "J",
            Self::Object(_) | Self::OwnClass => "Ljava/lang/Object;",
            Self::Exception => "Ljava/lang/Throwable;",
            Self::Longs(_) => "[J",
            Self::Objects(_) => "[Ljava/lang/Object;",
        }
    }

    /// The stack slots that it takes.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Exception => 0,
            Self::Token | Self::Long(_) => 2,
            _ => 1,
        }
    }
}

impl Call {
    /// The descriptor that the helper's method must have.
    pub fn descriptor(&self) -> String {
        let mut descriptor = String::with_capacity(96) + "(";
        descriptor.extend(self.arguments.iter().map(Argument::descriptor));
        let result = match self.arguments.first() {
            Some(exception @ Argument::Exception) => exception.descriptor(),
            _ if self.sets_token => "J",
            _ => "V",
        };
        descriptor + ")" + result
    }

    pub(crate) fn reads_token(&self, token: u8) -> bool {
        self.arguments.iter().any(|argument| match argument {
            Argument::Token => token == self.token,
            Argument::InCase { .. } => token == 0,
            _ => false,
        })
    }

    pub(crate) fn uses_token(&self, token: u8) -> bool {
        self.reads_token(token) || (self.sets_token && token == self.token)
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = Source> {
        self.arguments.iter().flat_map(Argument::sources).copied()
    }
}
