//! An eBPF program cannot ask about the traced stack, so when the plan has kernel probes, each
//! change to the stack leaves the answers to their questions where the program can read them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jscript_bus::{NO_ANSWER, encode};
use jscript_plan::Context;

use super::stack::Stack;
use crate::engine::Engine;

pub(super) struct Answers(Box<[AtomicU64]>);

impl Stack {
    #[inline(always)]
    pub(super) fn changed(&mut self, engine: &Engine) {
        if self.answers.is_some() {
            self.answer_all(engine);
        }
    }

    #[inline(never)]
    fn answer_all(&mut self, engine: &Engine) {
        for (at, &question) in engine.plan.needs.stack.questions.iter().enumerate() {
            let answer = self.answer(engine, question).unwrap_or(NO_ANSWER);
            self.answers.iter().for_each(|answers| answers.0[at].store(answer, Relaxed));
        }
    }

    /// An encoded word; 0 stands for the answer of an empty stack.
    fn answer(&mut self, engine: &Engine, question: Context) -> Option<u64> {
        match question {
            Context::Path(from) => self.node(engine, from).map(encode::node),
            Context::Depth(from) => encode::small_int(self.depth(from) as i64),
            Context::Task(context) => encode::small_int(self.task(context) as i64),
            Context::Caller => Some(self.caller(engine).map_or(0, |name| encode::name(name.id))),
            Context::Within(_) | Context::Calls(_) => None,
        }
    }
}

/// Room for a new thread's answers, which its slot then points to.
pub(super) fn blank(engine: &Engine, slot: jscript_bus::Slot) -> Option<Box<Answers>> {
    let answers: Box<[_]> =
        engine.plan.needs.stack.questions.iter().map(|_| AtomicU64::new(0)).collect();
    (!answers.is_empty()).then(|| {
        slot.answers().store(answers.as_ptr() as u64, Relaxed);
        Box::new(Answers(answers))
    })
}
