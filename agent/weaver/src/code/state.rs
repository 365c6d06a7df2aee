//! What the verifier knows before an instruction, less the classes of references.

use super::frames::Type;
use super::opcode::{self, *};
use super::{Body, Instruction};
use crate::Kind;
use crate::class::{Member, Signature};
use crate::error::{Error, Result};

const BAD_STACK: Error = Error::Malformed("an inconsistent operand stack");
const BAD_LOCAL: Error = Error::Malformed("a local out of range");

/// Stands for every initialised reference. On the stack it stands for primitives too: a store
/// names the kind of what it takes, so only references need following there.
const VALUE: Type = Type::Null;

/// One entry for each slot; the second half of a `long` or `double` is `Top`.
#[derive(Clone)]
pub(crate) struct State {
    locals: Vec<Type>,
    stack: Vec<Type>,
    /// Whether a constructor has yet to delegate.
    pub this_is_uninitialized: bool,
}

/// A call of a constructor.
pub(crate) struct Construction<'a> {
    pub constructor: Member<'a>,
    pub signature: Signature,
    /// Whether it is `super(...)` or `this(...)`.
    pub delegates: bool,
    /// Whether it leaves the object on top of the stack, as it does after `new` and `dup`.
    pub leaves_object: bool,
}

impl State {
    pub fn new(body: &Body, locals: &[Type], stack: &[Type]) -> Self {
        let this_is_uninitialized =
            locals.iter().chain(stack).any(|&item| item == Type::UninitializedThis);
        let mut locals = slots(locals);
        locals.resize(body.code.max_locals, Type::Top);
        Self { locals, stack: slots(stack), this_is_uninitialized }
    }

    pub fn size(&self) -> usize {
        1 + self.locals.len() + self.stack.len()
    }

    /// The slots of the stack that are in use.
    pub fn stack_len(&self) -> usize {
        self.stack.len()
    }

    /// The state in a handler that catches an exception thrown here.
    pub fn catching(&self) -> Self {
        Self { locals: self.locals.clone(), stack: vec![VALUE], ..*self }
    }

    /// The state after the subroutine that was just called has returned.
    pub fn drop_return_address(&mut self) {
        self.stack.pop();
    }

    pub fn can_read(&self, slot: usize, kind: Kind) -> bool {
        self.locals.get(slot) == Some(&Type::primitive(kind).unwrap_or(VALUE))
    }

    /// The first local that holds the uninitialised `this`.
    pub fn uninitialized_this(&self) -> Option<usize> {
        self.locals.iter().position(|&local| local == Type::UninitializedThis)
    }

    /// Keeps what both states agree on, and tells whether that changed anything.
    pub fn merge(&mut self, other: &Self) -> Result<bool> {
        if self.stack.len() != other.stack.len() {
            return Err(BAD_STACK);
        }
        let mut changed = other.this_is_uninitialized && !self.this_is_uninitialized;
        self.this_is_uninitialized |= changed;
        let ours = self.locals.iter_mut().chain(&mut self.stack);
        for (ours, theirs) in ours.zip(other.locals.iter().chain(&other.stack)) {
            if ours != theirs && *ours != Type::Top {
                *ours = Type::Top;
                changed = true;
            }
        }
        Ok(changed)
    }

    pub fn construction<'a>(
        &self,
        body: &Body<'a>,
        instruction: &Instruction,
    ) -> Result<Option<Construction<'a>>> {
        if instruction.opcode != INVOKESPECIAL {
            return Ok(None);
        }
        let constructor = body.class.pool.member(instruction.operand())?;
        if constructor.name != b"<init>" {
            return Ok(None);
        }
        let signature = Signature::parse(constructor.descriptor)?;
        let mut below = self.stack.iter().rev().skip(signature.width());
        let receiver = below.next().filter(|item| item.is_uninitialized()).ok_or(BAD_STACK)?;
        let delegates = *receiver == Type::UninitializedThis;
        let leaves_object = below.next() == Some(receiver);
        Ok(Some(Construction { constructor, signature, delegates, leaves_object }))
    }

    pub fn execute(&mut self, body: &Body, index: usize) -> Result<()> {
        let instruction = &body.instructions[index];
        if let Some((kind, slot)) = instruction.load() {
            let local = *self.locals.get(slot).ok_or(BAD_LOCAL)?;
            match kind {
                Kind::Object => self.stack.push(local),
                _ => self.replace(0, kind.width())?,
            }
            return Ok(());
        }
        if let Some((kind, slot)) = instruction.store() {
            return self.store(kind, slot);
        }
        match instruction.opcode {
            NEW => self.stack.push(Type::Uninitialized(index as u16)),
            JSR | JSR_W => self.stack.push(Type::Top),
            SWAP => {
                let below = self.depth(2)?;
                self.stack.swap(below, below + 1);
            }
            opcode @ DUP..=DUP2_X2 => {
                let variant = usize::from(opcode - DUP);
                let (copied, skipped) = (1 + variant / 3, variant % 3);
                let bottom = self.depth(copied + skipped)?;
                self.stack.extend_from_within(bottom + skipped..);
                self.stack[bottom..].rotate_right(copied);
            }
            GETSTATIC..=PUTFIELD => self.access_field(body, instruction)?,
            INVOKEVIRTUAL..=INVOKEDYNAMIC => self.invoke(body, instruction)?,
            MULTIANEWARRAY => self.replace(instruction.last_byte().into(), 1)?,
            opcode => {
                let (popped, pushed) = opcode::stack_effect(opcode);
                self.replace(popped, pushed)?;
            }
        }
        Ok(())
    }

    /// The position of the lowest of the top `slots`.
    fn depth(&self, slots: usize) -> Result<usize> {
        self.stack.len().checked_sub(slots).ok_or(BAD_STACK)
    }

    fn replace(&mut self, popped: usize, pushed: usize) -> Result<()> {
        let kept = self.depth(popped)?;
        self.stack.truncate(kept);
        self.stack.resize(kept + pushed, VALUE);
        Ok(())
    }

    fn store(&mut self, kind: Kind, slot: usize) -> Result<()> {
        let value = Type::primitive(kind).unwrap_or(self.stack[self.depth(kind.width())?]);
        self.locals.get_mut(slot..slot + kind.width()).ok_or(BAD_LOCAL)?.fill(Type::Top);
        self.locals[slot] = value;
        if slot > 0 && self.locals[slot - 1].width() == 2 {
            self.locals[slot - 1] = Type::Top;
        }
        self.replace(kind.width(), 0)
    }

    fn access_field(&mut self, body: &Body, instruction: &Instruction) -> Result<()> {
        let field = body.class.pool.member(instruction.operand())?;
        let width = Kind::of(field.descriptor).map_or(1, Kind::width);
        match instruction.opcode {
            GETSTATIC => self.replace(0, width),
            PUTSTATIC => self.replace(width, 0),
            GETFIELD => self.replace(1, width),
            _ => self.replace(1 + width, 0),
        }
    }

    fn invoke(&mut self, body: &Body, instruction: &Instruction) -> Result<()> {
        let method = body.class.pool.member(instruction.operand())?;
        let signature = Signature::parse(method.descriptor)?;
        let has_receiver = !matches!(instruction.opcode, INVOKESTATIC | INVOKEDYNAMIC);
        let popped = signature.width() + usize::from(has_receiver);
        if instruction.opcode == INVOKESPECIAL && method.name == b"<init>" {
            let receiver = self.stack[self.depth(popped)?];
            self.this_is_uninitialized &= receiver != Type::UninitializedThis;
            let everywhere = self.locals.iter_mut().chain(&mut self.stack);
            everywhere.filter(|item| **item == receiver).for_each(|item| *item = VALUE);
        }
        self.replace(popped, signature.result.map_or(0, Kind::width))
    }
}

fn slots(types: &[Type]) -> Vec<Type> {
    let mut slots = Vec::with_capacity(types.len());
    for &item in types {
        match item {
            Type::Class(_) | Type::Parameter(_) => slots.push(VALUE),
            Type::Long | Type::Double => slots.extend([item, Type::Top]),
            _ => slots.push(item),
        }
    }
    slots
}
