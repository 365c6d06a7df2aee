//! Tells a `catch` of the source from the handlers that a compiler adds by itself.

use super::opcode::{ATHROW, NEW};
use super::{Body, Handler, Instruction};

/// Loading the resource, testing it and closing it take no more than this.
const CLOSING: usize = 6;

impl Handler {
    pub fn is_in_source(&self, body: &Body) -> bool {
        let catches_all =
            || body.class.pool.class_name(self.catch_type) == Ok(b"java/lang/Throwable");
        self.catch_type != 0 && !(catches_all() && is_compilers(body, self.target))
    }
}

fn is_compilers(body: &Body, start: usize) -> bool {
    let code = &body.instructions[start..];
    let Some((_, caught)) = code[0].store() else { return false };
    let loads_it = |it: &Instruction| it.load().is_some_and(|(_, slot)| slot == caught);
    let has_shape = match code[1..] {
        // Try-with-resources of javac 7 to 10, and Kotlin's `use`, note what the block threw.
        [first, store, second, throw, ..]
            if loads_it(&first) && store.store().is_some() && loads_it(&second) =>
        {
            throw.opcode == ATHROW
        }
        // A record pattern wraps what an accessor threw.
        [new, ..] if new.opcode == NEW => {
            body.class.pool.class_name(new.operand()) == Ok(b"java/lang/MatchException")
        }
        _ => suppresses(body, code) || closes(body, start, caught),
    };
    has_shape && !has_name(body, code, caught)
}

/// Whether it adds what it caught to another exception, as after a failed `close`.
fn suppresses(body: &Body, code: &[Instruction]) -> bool {
    let [store, other, load, call, ..] = code else { return false };
    let is_same = store.store().is_some() && store.store() == load.load();
    is_same && other.load().is_some() && calls(body, call, b"addSuppressed")
}

/// Whether it closes a resource, adds a failure of that to what it caught, and throws that on.
fn closes(body: &Body, start: usize, caught: usize) -> bool {
    let code = &body.instructions[start..];
    let Some(close) = code.iter().take(CLOSING).position(|it| calls(body, it, b"close")) else {
        return false;
    };
    let on_failure = body.handlers.iter().find(|it| it.covers.contains(&(start + close)));
    let Some(rest) = on_failure.map(|it| &body.instructions[it.target..]) else { return false };
    suppresses(body, rest)
        && rest[1].load().is_some_and(|(_, slot)| slot == caught)
        && rest.get(5).is_some_and(|it| it.opcode == ATHROW)
}

fn calls(body: &Body, instruction: &Instruction, name: &[u8]) -> bool {
    instruction.is_invocation()
        && body.class.pool.member(instruction.operand()).is_ok_and(|it| it.name == name)
}

/// Whether the source named the variable, or began a statement of its own after it.
fn has_name(body: &Body, code: &[Instruction], slot: usize) -> bool {
    let (start, next) = (code[0].offset, code[0].offset + code[0].bytes.len());
    let mut variables = body.code.variables.iter().flat_map(|table| &table.rows);
    let line_at = |offset| body.code.lines.iter().find(|it| it.start == offset).map(|it| it.number);
    variables.any(|it| usize::from(it.slot) == slot && it.start == next)
        || line_at(next).is_some_and(|line| line_at(start).is_some_and(|first| line > first))
}
