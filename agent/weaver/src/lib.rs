//! Inserts probe calls into class files.
//!
//! [`ClassFile::parse`] reads just enough to match a class against patterns. [`weave`] then asks
//! an [`Advice`] which static calls belong at which [`Point`] of each method, and returns the new
//! bytes. The weaver never loads a class: it keeps and shifts the stack-map frames that are there.

mod advice;
mod bytes;
mod class;
mod code;
mod error;
mod weave;

pub use advice::{Advice, Argument, Call, Local, Point, Source, Wants};
pub use class::{
    ClassFile, Kind, Method, Parameter, SourceMap, replace_in_constants, signature_kinds,
    with_methods_apart,
};
pub use code::{Allocation, Invocation, LoadedPool, holds_monitor_at, kotlin_name};
pub use error::Error;
pub use weave::{Woven, weave};
