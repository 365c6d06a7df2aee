//! Repeats what threads did with the work that they handed to each other.

use jscript_bus::recorded::Step;
use jscript_engine::calls::OpenCall;
use jscript_engine::{Engine, HandOff, Thread, Work, tasks};
use jscript_plan::{Field, Value};
use rustc_hash::FxHashMap;

use super::answers::Answers;
use crate::stored::CPU_CLOCK;

struct Given {
    context: HandOff,
    holds: Vec<HandOff>,
    /// Until it has finished.
    call: Option<OpenCall>,
}

/// By their ids. One is missing if it is older than what is played, or if the script has no context
/// where the recording has.
#[derive(Default)]
pub struct HandOffs(FxHashMap<u64, Given>);

impl HandOffs {
    /// `pieces` are those of the thread's track.
    pub fn step(
        &mut self,
        (engine, thread): (&Engine, &mut Thread),
        pieces: &mut Vec<(u32, usize)>,
        (step, id, level): (Step, u64, u32),
        event: &Answers,
    ) {
        let value = |name| event.details?.get(name, false);
        let cpu = || {
            if let Some(&Value::Int(nanos)) = value(CPU_CLOCK) { Some(nanos as u64) } else { None }
        };
        let given = |context, call| (id, Given { context, holds: Vec::new(), call });
        let work = match step {
            Step::Job => Some(Work::Job),
            Step::Callback => Some(Work::Callback),
            Step::Continuation => Some(Work::Continuation),
            _ => None,
        };
        if work.is_some() || step == Step::End {
            while let Some((_, left)) = pieces.pop_if(|(outside, _)| *outside >= level) {
                tasks::end(engine, thread, left, &cpu);
            }
        }
        let follows = engine.plan.needs.stack.follows;
        match (step, work, self.0.get_mut(&id)) {
            (Step::HandOff, ..) if follows => {
                self.0.extend(tasks::hand_off(engine, thread, Work::Job).map(|it| given(it, None)));
            }
            (Step::Open, ..) => {
                let call = OpenCall::new(engine, thread, &()).map(OpenCall::without_values);
                self.0.extend(call.map(|call| given(call.continuation(), Some(call))));
            }
            (Step::Hold, _, Some(it)) => {
                it.holds.push(it.context.again(Work::Job).holding(engine, thread));
            }
            (Step::Release, _, Some(it)) => {
                it.holds.pop().into_iter().for_each(|hold| hold.release(engine, thread));
            }
            (Step::Finish, _, Some(it)) => {
                let ended = (event as _, value(Field::Thrown.name()).is_some());
                it.call
                    .take()
                    .into_iter()
                    .for_each(|call| call.finish(engine, thread, ended, &|| None));
            }
            (Step::Forget, ..) => _ = self.0.remove(&id),
            (_, Some(work), it) => {
                let (left, context) =
                    (tasks::tags(thread).len(), it.map(|it| it.context.again(work)));
                if tasks::begin(engine, thread, context, 0, &cpu) {
                    pieces.push((level, left));
                }
            }
            _ => {}
        }
    }
}
