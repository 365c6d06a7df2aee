//! Follows a method's control flow to find the state before each instruction.

use super::body::{Body, WORK_LIMIT};
use super::state::State;
use crate::error::{Error, Result};

/// Visits the instructions in order, each with its state. Code that never runs may have none.
pub(crate) fn walk(
    body: &Body,
    mut visit: impl FnMut(usize, Option<&State>) -> Result<()>,
) -> Result<()> {
    let entry = State::new(body, &body.parameters, &[]);
    let known = match &body.frames {
        Some(frames) => frames
            .iter()
            .map(|frame| (frame.index, State::new(body, &frame.locals, &frame.stack)))
            .collect(),
        None => Inference::run(body, &entry)?,
    };
    let mut known = known.into_iter().peekable();
    let mut current = Some(entry);
    for (index, instruction) in body.instructions.iter().enumerate() {
        if let Some((_, state)) = known.next_if(|(at, _)| *at == index) {
            current = Some(state);
        }
        visit(index, current.as_ref())?;
        match &mut current {
            Some(_) if !instruction.continues() => current = None,
            Some(_) if instruction.calls_subroutine() => {}
            Some(state) => state.execute(body, index)?,
            None => {}
        }
    }
    Ok(())
}

/// The most that the stack holds at any return, if that can be told.
pub(crate) fn deepest_return(body: &Body) -> Option<usize> {
    let mut deepest = Some(0);
    let visit = |index: usize, state: Option<&State>| {
        if body.instructions[index].is_return() {
            deepest = deepest.zip(state).map(|(deepest, state)| state.stack_len().max(deepest));
        }
        Ok(())
    };
    walk(body, visit).ok().and(deepest)
}

/// Finds the states where paths join, in code that has no frames to state them.
struct Inference<'b> {
    body: &'b Body<'b>,
    is_join: Vec<bool>,
    states: Vec<Option<State>>,
    pending: Vec<usize>,
    work: usize,
}

impl<'b> Inference<'b> {
    fn run(body: &'b Body<'b>, entry: &State) -> Result<Vec<(usize, State)>> {
        let count = body.instructions.len();
        let mut is_join = vec![false; count];
        let jumps = (0..count).flat_map(|index| body.targets(index));
        for target in jumps.chain(body.handlers.iter().map(|handler| handler.target)) {
            is_join[target] = true;
        }
        let states = vec![None; count];
        let mut inference = Self { body, is_join, states, pending: Vec::new(), work: 0 };
        inference.reach(0, entry)?;
        while let Some(start) = inference.pending.pop() {
            inference.follow(start)?;
        }
        let states = inference.states.into_iter().enumerate();
        Ok(states.filter_map(|(index, state)| Some((index, state?))).collect())
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > 4 * WORK_LIMIT { Err(Error::TooComplex) } else { Ok(()) }
    }

    fn reach(&mut self, index: usize, state: &State) -> Result<()> {
        self.spend(state.size())?;
        let changed = match &mut self.states[index] {
            Some(known) => known.merge(state)?,
            unknown => {
                *unknown = Some(state.clone());
                true
            }
        };
        if changed {
            self.pending.push(index);
        }
        Ok(())
    }

    /// Runs from one join to the next.
    fn follow(&mut self, start: usize) -> Result<()> {
        let body = self.body;
        let Some(mut state) = self.states[start].clone() else { return Ok(()) };
        for (index, instruction) in body.instructions.iter().enumerate().skip(start) {
            if index > start && self.is_join[index] {
                return self.reach(index, &state);
            }
            self.spend(1 + body.handlers.len())?;
            for handler in body.handlers.iter().filter(|handler| handler.covers.contains(&index)) {
                self.reach(handler.target, &state.catching())?;
            }
            state.execute(body, index)?;
            for target in body.targets(index) {
                self.reach(target, &state)?;
            }
            if !instruction.continues() {
                break;
            }
            if instruction.calls_subroutine() {
                state.drop_return_address();
            }
        }
        Ok(())
    }
}
