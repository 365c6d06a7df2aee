//! Finds a method's points and asks the advice what goes at each.

use crate::class::text::decode;
use crate::code::opcode::NEW;
use crate::code::state::{Construction, State};
use crate::code::{Body, Instruction, Invocation, LineStart, Monitors, Variable, flow};
use crate::error::Result;
use crate::{Advice, Allocation, Argument, Call, Kind, Local, Point, Wants, signature_kinds};

pub(super) struct Survey {
    pub entry: Vec<Call>,
    pub on_return: Vec<Call>,
    pub unwind: Vec<Call>,
    /// With the index of their instruction, in the order in which they run.
    pub insertions: Vec<(usize, Insertion)>,
    /// For each instruction of a constructor; empty for other methods.
    zones: Vec<Zone>,
}

pub(super) enum Insertion {
    Handler(Vec<Call>),
    Line(u16, Vec<Call>),
    Invocation(Vec<Call>),
    Construction(Vec<Call>),
    /// `this` is the local that holds the object.
    Delegation {
        before: Vec<Call>,
        after: Vec<Call>,
        this: Option<usize>,
    },
    /// `buried_under` is the constructor's arguments, where the code keeps no copy of the object
    /// right below them.
    Allocation {
        calls: Vec<Call>,
        buried_under: Option<Vec<Kind>>,
    },
}

/// Which catch-all can cover an instruction: a handler's frame must agree on the state of `this`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    Ordinary,
    /// Before delegation, with `this` in that local.
    Uninitialized(usize),
    /// The delegation itself, which no handler may cover, with `this` in that local.
    Delegation(Option<usize>),
    Uncovered,
}

impl Survey {
    pub fn take(body: &Body, wants: Wants, advice: &mut dyn Advice) -> Result<Self> {
        let survey = Self {
            entry: advice.calls(Point::Entry),
            on_return: advice.calls(Point::Return),
            unwind: advice.calls(Point::Unwind),
            insertions: Vec::new(),
            zones: Vec::new(),
        };
        let mut surveyor = Surveyor {
            body,
            wants,
            advice,
            survey,
            monitors: Monitors::of(body),
            line_starts: body.line_starts(),
            line: None,
            delegates: body.delegates(),
            variables: if wants.lines { variables(body) } else { Vec::new() },
        };
        // A jump may land in the middle of a line, with another's number in the frame.
        if surveyor.survey.unwind.iter().any(|call| call.arguments.contains(&Argument::Line)) {
            surveyor.resume_lines_at_jump_targets();
        }
        if surveyor.delegates || wants.lines || wants.allocations {
            flow::walk(body, |index, state| surveyor.visit(index, state))?;
        } else {
            (0..body.instructions.len()).try_for_each(|index| surveyor.visit(index, None))?;
        }
        Ok(surveyor.survey)
    }

    /// Every call but those at entry.
    pub fn later_calls(&self) -> impl Iterator<Item = &Call> {
        let inserted = self.insertions.iter().flat_map(|(_, insertion)| match insertion {
            Insertion::Delegation { before, after, .. } => before.iter().chain(after),
            Insertion::Handler(calls)
            | Insertion::Line(_, calls)
            | Insertion::Invocation(calls)
            | Insertion::Construction(calls)
            | Insertion::Allocation { calls, .. } => calls.iter().chain(&[]),
        });
        self.on_return.iter().chain(&self.unwind).chain(inserted)
    }

    pub fn zone(&self, index: usize) -> Zone {
        self.zones.get(index).copied().unwrap_or(Zone::Ordinary)
    }
}

struct Surveyor<'s> {
    body: &'s Body<'s>,
    wants: Wants,
    advice: &'s mut dyn Advice,
    survey: Survey,
    monitors: Monitors,
    line_starts: Vec<Option<LineStart>>,
    line: Option<u16>,
    delegates: bool,
    variables: Vec<(&'s Variable, Local)>,
}

impl Surveyor<'_> {
    fn visit(&mut self, index: usize, state: Option<&State>) -> Result<()> {
        let instruction = &self.body.instructions[index];
        let construction = match state {
            Some(state) => state.construction(self.body, instruction)?,
            None => None,
        };
        if self.delegates {
            self.survey.zones.push(zone(instruction, state, construction.as_ref()));
        }
        self.line = self.line_starts[index].map(|start| start.number).or(self.line);
        if !self.monitors.allow_calls_at(self.body, index) {
            return Ok(());
        }
        self.offer_handler(index);
        self.offer_line(index, state);
        if self.wants.invocations {
            self.offer_invocation(index, instruction);
        }
        match construction {
            Some(call) if call.delegates => self.offer_delegation(index, &call, state),
            Some(call) if self.wants.allocations => self.offer_object(index, &call),
            None if self.wants.allocations => self.offer_array(index, instruction),
            _ => Ok(()),
        }
    }

    fn resume_lines_at_jump_targets(&mut self) {
        let lines = self.line_starts.iter().scan(None, |line, start| {
            *line = start.map(|start| start.number).or(*line);
            Some(*line)
        });
        let lines: Vec<_> = lines.collect();
        let jumps =
            (0..lines.len()).flat_map(|from| self.body.targets(from).map(move |to| (from, to)));
        let between_lines =
            jumps.filter(|&(from, to)| lines.get(to) != Some(&lines[from])).map(|it| it.1);
        for target in between_lines.chain(self.body.handlers.iter().map(|handler| handler.target)) {
            if let Some(start @ None) = self.line_starts.get_mut(target) {
                *start = lines[target].map(|number| LineStart { number, continues: true });
            }
        }
    }

    fn offer_handler(&mut self, index: usize) {
        let rows = self.body.handlers.iter().filter(|handler| handler.target == index);
        if let Some(typed) = rows.map(|handler| handler.is_in_source(self.body)).max() {
            let calls = self.advice.calls(Point::Handler { typed });
            self.survey.insertions.push((index, Insertion::Handler(calls)));
        }
    }

    fn offer_line(&mut self, index: usize, state: Option<&State>) {
        let Some(LineStart { number: line, continues }) = self.line_starts[index] else { return };
        let mut calls = Vec::new();
        if let Some(state) = state.filter(|_| self.wants.lines && !continues) {
            let offset = self.body.instructions[index].offset;
            let readable = self.variables.iter().filter(|(variable, local)| {
                (variable.start..variable.end).contains(&offset)
                    && state.can_read(local.slot.into(), local.kind)
            });
            let locals: Vec<_> = readable.map(|(_, local)| local.clone()).collect();
            calls = self.advice.calls(Point::Line { line, locals: &locals });
        }
        self.survey.insertions.push((index, Insertion::Line(line, calls)));
    }

    fn offer_invocation(&mut self, index: usize, instruction: &Instruction) {
        let takes_one_object = |it: &Invocation| {
            signature_kinds(&it.descriptor)
                .is_some_and(|(parameters, _)| parameters == [Kind::Object])
        };
        let invocation = Invocation::of(*instruction, &self.body.class.pool);
        if let Some(it) = invocation.filter(|it| it.is_virtual && takes_one_object(it)) {
            let calls = self.advice.calls(Point::Invocation { name: &it.name });
            self.survey
                .insertions
                .extend((!calls.is_empty()).then_some((index, Insertion::Invocation(calls))));
        }
    }

    fn offer_delegation(
        &mut self,
        index: usize,
        call: &Construction,
        state: Option<&State>,
    ) -> Result<()> {
        let class = &decode(self.body.class.pool.class_name(call.constructor.class)?);
        let descriptor = &decode(call.constructor.descriptor);
        let before = self.advice.calls(Point::BeforeDelegation { class, descriptor });
        let after = self.advice.calls(Point::AfterDelegation { class });
        let this = state.and_then(State::uninitialized_this);
        self.survey.insertions.push((index, Insertion::Delegation { before, after, this }));
        Ok(())
    }

    fn offer_object(&mut self, index: usize, call: &Construction) -> Result<()> {
        let class = decode(self.body.class.pool.class_name(call.constructor.class)?);
        let calls = self.advice.calls(Point::Construction { class: &class });
        if !calls.is_empty() {
            self.survey.insertions.push((index, Insertion::Construction(calls)));
        }
        let buried_under = (!call.leaves_object).then(|| call.signature.kinds().collect());
        self.offer_allocation(index, &class, 0, buried_under);
        Ok(())
    }

    fn offer_array(&mut self, index: usize, instruction: &Instruction) -> Result<()> {
        if instruction.opcode != NEW
            && let Some(array) = Allocation::of(instruction, &self.body.class.pool)
        {
            self.offer_allocation(index, &array.class, array.dimensions, None);
        }
        Ok(())
    }

    fn offer_allocation(
        &mut self,
        index: usize,
        class: &str,
        dimensions: u8,
        buried_under: Option<Vec<Kind>>,
    ) {
        let calls = self.advice.calls(Point::Allocation { class, dimensions, line: self.line });
        if !calls.is_empty() {
            self.survey.insertions.push((index, Insertion::Allocation { calls, buried_under }));
        }
    }
}

fn zone(instruction: &Instruction, state: Option<&State>, call: Option<&Construction>) -> Zone {
    let Some(state) = state else { return Zone::Uncovered };
    if !state.this_is_uninitialized {
        return Zone::Ordinary;
    }
    let this = state.uninitialized_this();
    if call.is_some_and(|call| call.delegates) {
        return Zone::Delegation(this);
    }
    let overwrites = |this: usize| {
        instruction.store().is_some_and(|(kind, slot)| (slot..slot + kind.width()).contains(&this))
    };
    this.filter(|&this| !overwrites(this)).map_or(Zone::Uncovered, Zone::Uninitialized)
}

/// The named locals that a line may offer.
fn variables<'b>(body: &'b Body) -> Vec<(&'b Variable, Local)> {
    // Merely reading a local in a subroutine can change the type that the verifier gives it after
    // the subroutine. Only locals that are never assigned are safe from that.
    let mut unsafe_slots = vec![false; body.code.max_locals + 1];
    if body.has_subroutines() {
        for (kind, slot) in body.instructions.iter().filter_map(Instruction::store) {
            unsafe_slots.iter_mut().skip(slot).take(kind.width()).for_each(|slot| *slot = true);
        }
    }
    let pool = &body.class.pool;
    let local = |variable: &'b Variable| {
        let kind = Kind::of(pool.utf8(variable.descriptor).ok()?)?;
        let name = decode(pool.utf8(variable.name).ok()?).into_owned();
        let slot = usize::from(variable.slot);
        let is_safe = !unsafe_slots.get(slot..slot + kind.width())?.contains(&true);
        is_safe.then_some((variable, Local { name, slot: variable.slot, kind }))
    };
    body.code.variables.iter().flat_map(|table| &table.rows).filter_map(local).collect()
}
