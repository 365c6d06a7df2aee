//! A method's code: reading it, and finding out what holds at each instruction.

mod allocations;
mod body;
mod comparison;
pub(crate) mod flow;
pub(crate) mod frames;
mod handlers;
mod instruction;
mod invocations;
mod kotlin;
mod monitors;
pub(crate) mod opcode;
mod questions;
pub(crate) mod state;
mod subroutines;

pub use allocations::{Allocation, LoadedPool};
pub(crate) use body::{Body, Handler, LineStart};
pub(crate) use instruction::{Instruction, switch_padding};
pub use invocations::Invocation;
pub use kotlin::kotlin_name;
pub(crate) use monitors::Monitors;
pub use monitors::holds_monitor_at;

use crate::bytes::Reader;
use crate::class::{Attributes, Pool};
use crate::error::Result;

/// A `Code` attribute. Its type annotations and unknown attributes are dropped: they hold offsets
/// that weaving would make wrong, and the JVM does not read them.
pub(crate) struct Code<'a> {
    pub max_stack: usize,
    pub max_locals: usize,
    pub bytes: &'a [u8],
    /// Start, end, handler and type of each row.
    exception_table: Vec<[u16; 4]>,
    pub stack_map: Option<Table<&'a [u8]>>,
    /// The name index of the line tables, which are joined in `lines`.
    pub lines_name: Option<u16>,
    pub lines: Vec<Line>,
    pub variables: Vec<Table<Vec<Variable>>>,
    pub generic_variables: Vec<Table<Vec<Variable>>>,
}

pub(crate) struct Table<T> {
    pub name_index: u16,
    pub rows: T,
}

pub(crate) struct Line {
    pub start: usize,
    pub number: u16,
}

pub(crate) struct Variable {
    pub start: usize,
    pub end: usize,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl<'a> Code<'a> {
    pub fn parse(attribute: &'a [u8], pool: &Pool<'a>) -> Result<Self> {
        let mut reader = Reader::new(attribute);
        let mut code = Self {
            max_stack: reader.u16()?.into(),
            max_locals: reader.u16()?.into(),
            bytes: reader.block()?,
            exception_table: reader
                .list(|row| Ok([row.u16()?, row.u16()?, row.u16()?, row.u16()?]))?,
            stack_map: None,
            lines_name: None,
            lines: Vec::new(),
            variables: Vec::new(),
            generic_variables: Vec::new(),
        };
        for attribute in Attributes::skip(&mut reader)?.iter(pool) {
            let name_index = attribute.name_index;
            let mut rows = Reader::new(attribute.body);
            match attribute.name {
                b"StackMapTable" => {
                    code.stack_map = Some(Table { name_index, rows: attribute.body })
                }
                b"LineNumberTable" => {
                    code.lines_name = Some(name_index);
                    code.lines.append(&mut rows.list(Line::parse)?);
                }
                b"LocalVariableTable" => {
                    code.variables.push(Table { name_index, rows: rows.list(Variable::parse)? });
                }
                b"LocalVariableTypeTable" => {
                    let rows = rows.list(Variable::parse)?;
                    code.generic_variables.push(Table { name_index, rows });
                }
                _ => {}
            }
        }
        Ok(code)
    }
}

impl Line {
    fn parse(row: &mut Reader) -> Result<Self> {
        Ok(Self { start: row.u16()?.into(), number: row.u16()? })
    }
}

impl Variable {
    fn parse(row: &mut Reader) -> Result<Self> {
        let start = usize::from(row.u16()?);
        let end = start + usize::from(row.u16()?);
        Ok(Self { start, end, name: row.u16()?, descriptor: row.u16()?, slot: row.u16()? })
    }
}
