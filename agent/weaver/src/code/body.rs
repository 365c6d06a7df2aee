//! A method decoded into instructions, with every jump, handler and frame checked to name one.

use std::ops::Range;

use super::frames::{self, Frame, Type};
use super::{Code, Instruction};
use crate::class::Signature;
use crate::error::{Error, Result};
use crate::{ClassFile, Method};

const NOT_AN_INSTRUCTION: Error = Error::Malformed("an offset that is not an instruction");

/// Bounds the steps and the memory that one method can cost, whatever its bytes are.
pub(crate) const WORK_LIMIT: usize = 1 << 24;

pub(crate) struct Body<'a> {
    pub class: &'a ClassFile<'a>,
    pub method: &'a Method<'a>,
    pub signature: Signature,
    pub code: Code<'a>,
    pub instructions: Vec<Instruction<'a>>,
    /// For each offset up to the code's length, the first instruction at or after it.
    indexes: Vec<u16>,
    pub handlers: Vec<Handler>,
    /// The locals at entry.
    pub parameters: Vec<Type>,
    /// `None` for code that is not checked against frames: old classes, and those of the JDK's
    /// classes whose frames HotSpot threw away because it does not verify them.
    pub frames: Option<Vec<Frame>>,
}

/// A row of the exception table, by instruction index.
pub(crate) struct Handler {
    pub covers: Range<usize>,
    pub target: usize,
    /// 0 catches everything.
    pub catch_type: u16,
}

#[derive(Clone, Copy)]
pub(crate) struct LineStart {
    pub number: u16,
    /// The line had begun before: this is code that it inlines, or its rest after that.
    pub continues: bool,
}

impl Handler {
    /// Whether it covers calls inserted at an instruction. A handler that covers its own first
    /// instructions does not cover ours there: if they threw, it would loop for ever.
    pub fn covers_calls_at(&self, index: usize) -> bool {
        self.covers.contains(&index) && !(self.covers.start..=index).contains(&self.target)
    }
}

impl<'a> Body<'a> {
    pub fn parse(class: &'a ClassFile<'a>, method: &'a Method<'a>, code: &'a [u8]) -> Result<Self> {
        let code = Code::parse(code, &class.pool)?;
        if !(1..=usize::from(u16::MAX)).contains(&code.bytes.len()) {
            return Err(Error::Malformed("code of an impossible length"));
        }
        let mut instructions = Vec::with_capacity(code.bytes.len() / 2 + 1);
        let mut indexes = Vec::with_capacity(code.bytes.len() + 1);
        indexes.push(0);
        while indexes.len() <= code.bytes.len() {
            let instruction = Instruction::decode(code.bytes, indexes.len() - 1)?;
            instructions.push(instruction);
            indexes.resize(indexes.len() + instruction.bytes.len(), instructions.len() as u16);
        }
        if code.exception_table.len() * instructions.len() > WORK_LIMIT {
            return Err(Error::TooComplex);
        }
        let mut body = Self {
            class,
            method,
            signature: Signature::parse(method.raw_descriptor)?,
            code,
            instructions,
            indexes,
            handlers: Vec::new(),
            parameters: Vec::new(),
            frames: None,
        };
        body.parameters = frames::at_entry(&body)?;
        body.handlers = body.read_handlers()?;
        body.frames = body.read_frames()?;
        Ok(body)
    }

    fn read_handlers(&self) -> Result<Vec<Handler>> {
        let handler = |&[start, end, target, catch_type]: &[u16; 4]| {
            let covers = self.index(start.into())?..self.index_from(end.into());
            Ok(Handler { covers, target: self.index(target.into())?, catch_type })
        };
        self.code.exception_table.iter().map(handler).collect()
    }

    fn read_frames(&self) -> Result<Option<Vec<Frame>>> {
        let mut needs_frames = !self.handlers.is_empty();
        for (index, instruction) in self.instructions.iter().enumerate() {
            needs_frames |= !instruction.continues() && index + 1 < self.instructions.len();
            for target in instruction.targets() {
                self.index(target)?;
                needs_frames = true;
            }
        }
        if self.class.major_version < 50 || self.has_subroutines() {
            return Ok(None);
        }
        match &self.code.stack_map {
            Some(table) => frames::read(table.rows, self).map(Some),
            None => Ok((!needs_frames).then(Vec::new)),
        }
    }

    /// The index of the instruction at exactly that offset.
    pub fn index(&self, offset: usize) -> Result<usize> {
        let index = self.index_from(offset);
        let found = self.instructions.get(index).filter(|found| found.offset == offset);
        found.map(|_| index).ok_or(NOT_AN_INSTRUCTION)
    }

    /// The index of the first instruction at or after an offset, or else their number.
    pub fn index_from(&self, offset: usize) -> usize {
        self.indexes.get(offset).map_or(self.instructions.len(), |&index| index.into())
    }

    /// The indexes of the instructions that one jumps to.
    pub fn targets(&self, index: usize) -> impl Iterator<Item = usize> {
        self.instructions[index].targets().map(|offset| self.index_from(offset))
    }

    pub fn has_subroutines(&self) -> bool {
        self.instructions.iter().any(Instruction::calls_subroutine)
    }

    /// Whether `this` is uninitialised at entry: in every constructor but `Object`'s.
    pub fn delegates(&self) -> bool {
        self.method.name == "<init>" && self.class.super_name().is_some()
    }

    /// For each instruction, the source line that begins there. The first row wins, as in HotSpot.
    pub fn line_starts(&self) -> Vec<Option<LineStart>> {
        let mut starts = vec![None; self.instructions.len()];
        for line in self.code.lines.iter().rev() {
            if let Ok(index) = self.index(line.start) {
                starts[index] = Some(LineStart { number: line.number, continues: false });
            }
        }
        let Some(map) = self.class.source_map() else { return starts };
        // The line that was last begun, and whether inlined code has come since.
        let (mut begun, mut was_inlined) = (None, false);
        for place in &mut starts {
            let Some(LineStart { number, .. }) = *place else { continue };
            let (line, is_inlined) = (map.source_line(number), map.is_inlined(number));
            let continues = (is_inlined && begun.is_some()) || (was_inlined && line == begun);
            *place = line.map(|number| LineStart { number, continues });
            (begun, was_inlined) = (if continues { begun } else { line }, is_inlined);
        }
        starts
    }
}
