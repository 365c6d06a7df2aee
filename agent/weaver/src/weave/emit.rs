//! Turns calls into straight-line code, which needs no frames of its own.

use std::ops::Range;

use super::assembler::Assembler;
use super::locals::{Locals, as_passed};
use super::survey::{Insertion, Survey};
use crate::class::Additions;
use crate::code::opcode::*;
use crate::code::{Body, flow};
use crate::error::{Error, Result};
use crate::{Argument, Call, Kind, Source};

/// Above a call's arguments, while one is built: an array's copy, an index and a `long`.
const BUILDING_STACK: usize = 4;
/// One value, as while it is copied or slid under another.
const VALUE_STACK: usize = 2;
/// Room for the snippets of most methods, in bytes.
const USUAL_CODE: usize = 128;

/// All the code to insert in one method. The ranges are parts of `code`.
#[derive(Default)]
pub(super) struct Snippets {
    pub code: Vec<u8>,
    pub entry: Range<usize>,
    pub on_return: Range<usize>,
    /// With its `athrow`; empty for no catch-all.
    pub unwind: Range<usize>,
    /// Before and after each instruction.
    pub around: Vec<[Range<usize>; 2]>,
    /// No more than is needed, since C1 sets aside a word of each frame for each slot.
    pub max_stack: usize,
    pub max_locals: usize,
}

pub(super) struct Emitter<'e, 'a> {
    body: &'e Body<'e>,
    locals: &'e Locals,
    helper: &'e str,
    pool: &'e mut Additions<'a>,
    out: Assembler,
    at_entry: bool,
    /// The kind of [`Source::Top`] at the current point.
    top: Option<Kind>,
    /// The slot of the current call's token.
    token: usize,
    /// What the current snippet needs above the values that it finds.
    extra_stack: usize,
    max_stack: usize,
}

impl<'e, 'a> Emitter<'e, 'a> {
    pub fn new(
        body: &'e Body<'e>,
        locals: &'e Locals,
        helper: &'e str,
        pool: &'e mut Additions<'a>,
    ) -> Self {
        let out = Assembler { code: Vec::with_capacity(USUAL_CODE), max_locals: 0 };
        Self {
            body,
            locals,
            helper,
            pool,
            out,
            at_entry: true,
            top: None,
            token: 0,
            extra_stack: 0,
            max_stack: body.code.max_stack,
        }
    }

    pub fn snippets(mut self, survey: &Survey) -> Result<Snippets> {
        let entry = self.snippet(0, |this| this.entry(&survey.entry))?;
        self.at_entry = false;
        let result = self.body.signature.result;
        let deepest = self.body.code.max_stack;
        let at_return =
            if survey.on_return.is_empty() { None } else { flow::deepest_return(self.body) };
        let on_return = self
            .snippet(at_return.unwrap_or(deepest), |this| this.calls(&survey.on_return, result))?;
        let unwind = self.snippet(1, |this| {
            this.calls(&survey.unwind, Some(Kind::Object))?;
            this.out.code.extend((!survey.unwind.is_empty()).then_some(ATHROW));
            Ok(())
        })?;
        let mut around = vec![[0..0, 0..0]; self.body.instructions.len()];
        for group in survey.insertions.chunk_by(|(a, _), (b, _)| a == b) {
            let insertions = || group.iter().map(|(_, insertion)| insertion);
            let is_handler = insertions().any(|each| matches!(each, Insertion::Handler(_)));
            around[group[0].0] = [
                self.snippet(if is_handler { 1 } else { deepest }, |this| {
                    insertions().try_for_each(|each| this.before(each))
                })?,
                self.snippet(deepest, |this| insertions().try_for_each(|each| this.after(each)))?,
            ];
        }
        Ok(Snippets {
            code: self.out.code,
            entry,
            on_return,
            unwind,
            around,
            max_stack: self.max_stack,
            max_locals: self.out.max_locals.max(self.locals.end),
        })
    }

    /// `depth` is the most that the stack can hold where the snippet goes.
    fn snippet(
        &mut self,
        depth: usize,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Range<usize>> {
        let start = self.out.code.len();
        self.extra_stack = VALUE_STACK;
        write(self)?;
        if self.out.code.len() > start {
            self.max_stack = self.max_stack.max(depth + self.extra_stack);
        }
        Ok(start..self.out.code.len())
    }

    fn entry(&mut self, calls: &[Call]) -> Result<()> {
        for &(token, slot) in &self.locals.tokens {
            let first_use = calls.iter().find(|call| call.uses_token(token));
            if first_use.is_none_or(|call| call.reads_token(token)) {
                self.out.op(LCONST_0);
                self.out.store(Kind::Long, slot);
            }
        }
        self.set_line(0);
        for &(source, copy) in &self.locals.copies {
            let place = self.place(source);
            match place {
                Some((kind, slot)) => self.out.load(kind, slot),
                None => self.out.op(ACONST_NULL),
            }
            self.out.store(place.map_or(Kind::Object, |(kind, _)| kind), copy);
        }
        self.calls(calls, None)
    }

    fn set_line(&mut self, line: u16) {
        if let Some(slot) = self.locals.line {
            self.out.unsigned_short(line);
            self.out.store(Kind::Int, slot);
        }
    }

    fn before(&mut self, insertion: &Insertion) -> Result<()> {
        match insertion {
            Insertion::Handler(calls) => self.calls(calls, Some(Kind::Object)),
            Insertion::Line(line, calls) => {
                self.set_line(*line);
                self.calls(calls, None)
            }
            Insertion::Invocation(calls) => {
                self.out.code.extend([DUP2, POP]);
                self.out.store(Kind::Object, self.callee());
                self.calls(calls, Some(Kind::Object))?;
                self.out.release(Kind::Object, self.callee());
                Ok(())
            }
            Insertion::Delegation { before, .. } | Insertion::Construction(before) => {
                self.calls(before, None)
            }
            Insertion::Allocation { buried_under, .. } => {
                buried_under.iter().for_each(|arguments| self.duplicate_under(arguments));
                Ok(())
            }
        }
    }

    fn after(&mut self, insertion: &Insertion) -> Result<()> {
        match insertion {
            Insertion::Handler(_) | Insertion::Line(..) => Ok(()),
            Insertion::Invocation(_) | Insertion::Construction(_) => Ok(()),
            Insertion::Delegation { after, this, .. } => {
                if let (Some(this), Some(copy)) = (this, self.locals.copy_of(Source::This)) {
                    self.out.load(Kind::Object, *this);
                    self.out.store(Kind::Object, copy);
                }
                self.calls(after, None)
            }
            Insertion::Allocation { calls, buried_under } => {
                self.calls(calls, Some(Kind::Object))?;
                self.out.code.extend(buried_under.as_ref().map(|_| POP));
                Ok(())
            }
        }
    }

    /// Duplicates the object that lies under a constructor's arguments.
    fn duplicate_under(&mut self, arguments: &[Kind]) {
        let mut slot = self.locals.end;
        for &kind in arguments.iter().rev() {
            self.out.store(kind, slot);
            slot += kind.width();
        }
        self.out.op(DUP);
        for &kind in arguments {
            slot -= kind.width();
            self.out.load(kind, slot);
            self.out.release(kind, slot);
        }
    }

    fn calls(&mut self, calls: &[Call], top: Option<Kind>) -> Result<()> {
        self.top = top;
        calls.iter().try_for_each(|call| self.call(call))
    }

    fn call(&mut self, call: &Call) -> Result<()> {
        self.token = self.locals.token(call.token);
        let width: usize = call.arguments.iter().map(Argument::width).sum();
        let uses_of_top = call.sources().filter(|&source| source == Source::Top).count();
        let is_built = |it: &Argument| {
            matches!(it, Argument::Longs(_) | Argument::Objects(_) | Argument::InCase { .. })
        };
        let working = match call.arguments.iter().any(is_built) {
            true => BUILDING_STACK,
            false => VALUE_STACK * uses_of_top.min(1),
        };
        self.extra_stack = self.extra_stack.max(width + working);
        let top = self.top.filter(|_| uses_of_top > 0);
        let direct = top.filter(|_| uses_of_top == 1).and_then(|kind| {
            let wanted = match kind {
                Kind::Object => Argument::Object(Some(Source::Top)),
                _ => Argument::Long(Some(Source::Top)),
            };
            Some((kind, call.arguments.iter().position(|argument| *argument == wanted)?))
        });
        match (direct, top) {
            (Some((kind, position)), _) => self.arguments_around_top(call, kind, position)?,
            (None, Some(kind)) => {
                self.out.duplicate(kind);
                self.out.store(kind, self.locals.end);
                self.arguments(&call.arguments)?;
                self.out.release(kind, self.locals.end);
            }
            (None, None) => self.arguments(&call.arguments)?,
        }
        let method = self.pool.method(self.helper, call.method, &call.descriptor())?;
        self.out.op_with(INVOKESTATIC, method);
        if call.sets_token {
            self.out.store(Kind::Long, self.token);
        }
        Ok(())
    }

    /// Copies the top value, and slides the earlier arguments under the copy: no local is needed.
    fn arguments_around_top(&mut self, call: &Call, kind: Kind, position: usize) -> Result<()> {
        self.out.duplicate(kind);
        self.widen(kind)?;
        for earlier in &call.arguments[..position] {
            self.argument(earlier)?;
            self.out.swap(call.arguments[position].width(), earlier.width());
        }
        self.arguments(&call.arguments[position + 1..])
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Result<()> {
        arguments.iter().try_for_each(|argument| self.argument(argument))
    }

    fn argument(&mut self, argument: &Argument) -> Result<()> {
        match argument {
            Argument::Exception => {}
            Argument::Short(value) => self.out.short(*value),
            Argument::Token => self.out.load(Kind::Long, self.token),
            Argument::InCase { case, value } => {
                self.out.load(Kind::Long, self.locals.token(0));
                self.out.short((*case).into());
                self.out.short(*value);
                self.out.op_with(INVOKESTATIC, self.pool.method(self.helper, "inCase", "(JII)I")?);
            }
            Argument::Line => self.out.load(Kind::Int, self.locals.line.unwrap_or_default()),
            Argument::Long(source) => self.value(*source, Kind::Long)?,
            Argument::Object(source) => self.value(*source, Kind::Object)?,
            Argument::OwnClass if self.body.class.can_name_itself() => {
                self.out.op_with(LDC_W, self.body.class.this_class);
            }
            Argument::OwnClass => self.out.op(ACONST_NULL),
            Argument::Longs(sources) => self.array(sources, Kind::Long)?,
            Argument::Objects(sources) => self.array(sources, Kind::Object)?,
        }
        Ok(())
    }

    fn array(&mut self, sources: &[Source], element: Kind) -> Result<()> {
        let length = i16::try_from(sources.len()).map_err(|_| Error::CodeTooLarge)?;
        self.out.short(length);
        match element {
            Kind::Object => self.out.op_with(ANEWARRAY, self.pool.class(b"java/lang/Object")?),
            _ => self.out.code.extend([NEWARRAY, T_LONG]),
        }
        for (index, &source) in (0..length).zip(sources) {
            self.out.op(DUP);
            self.out.short(index);
            self.value(Some(source), element)?;
            self.out.op(if element == Kind::Object { AASTORE } else { LASTORE });
        }
        Ok(())
    }

    /// Pushes a source as `wanted`, which is `Long` or `Object`.
    fn value(&mut self, source: Option<Source>, wanted: Kind) -> Result<()> {
        let suits = |(kind, _): &(Kind, usize)| (*kind == Kind::Object) == (wanted == Kind::Object);
        let Some((kind, slot)) = source.and_then(|source| self.place(source)).filter(suits) else {
            self.out.op(if wanted == Kind::Object { ACONST_NULL } else { LCONST_0 });
            return Ok(());
        };
        self.out.load(kind, slot);
        self.widen(kind)
    }

    /// Its scratch slot lies above that of the top value.
    fn callee(&self) -> usize {
        self.locals.end + 1
    }

    /// The local that holds a source at the current point.
    fn place(&self, source: Source) -> Option<(Kind, usize)> {
        match source {
            Source::Top => Some((self.top?, self.locals.end)),
            Source::Callee => Some((Kind::Object, self.callee())),
            Source::Local { slot, kind } => Some((kind, slot.into())),
            Source::This if self.at_entry && self.body.delegates() => None,
            _ if self.at_entry => as_passed(self.body, source),
            _ => Some((as_passed(self.body, source)?.0, self.locals.copy_of(source)?)),
        }
    }

    fn widen(&mut self, kind: Kind) -> Result<()> {
        match kind {
            Kind::Long | Kind::Object => {}
            Kind::Float | Kind::Double => {
                self.out.code.extend((kind == Kind::Float).then_some(F2D));
                let bits = self.pool.method("java/lang/Double", "doubleToRawLongBits", "(D)J")?;
                self.out.op_with(INVOKESTATIC, bits);
            }
            _ => self.out.op(I2L),
        }
        Ok(())
    }
}
