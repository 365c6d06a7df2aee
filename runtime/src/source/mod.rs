//! Where events come from. Each source fires [`jscript_exec::Event`]s and merges rows, and the run
//! loop knows it only as a [`Source`]. The kernel's events come by way of their JVM's source, which
//! must put them in order among the agent's.

pub mod dumps;
pub mod kernel;
pub mod live;
pub mod recording;

use jscript_attach::Library;
use jscript_exec::Executor;
use jscript_plan::{Read, Value};
use jscript_view::Summary;

use crate::failure::Failure;

/// The agent that this binary carries.
pub const AGENT: Library =
    Library { id: env!("AGENT_ID"), bytes: include_bytes!(concat!(env!("OUT_DIR"), "/agent.so")) };

/// The methods stand in the order of a run. Ctrl-C may cut any wait short.
pub trait Source {
    /// Does all that may fail before `BEGIN`. Nothing fires yet.
    async fn prepare(&mut self, _executor: &mut Executor) -> Result<(), Failure> {
        Ok(())
    }

    /// Lets events flow, and tells the user so.
    async fn arm(&mut self, executor: &mut Executor) -> Result<(), Failure>;

    /// Waits for events, and fires some of them and the ticks that are due. False once no more can
    /// come, or its time is up.
    async fn advance(&mut self, executor: &mut Executor) -> Result<bool, Failure>;

    /// Brings the aggregations up to this moment.
    async fn settle(&mut self, _executor: &mut Executor) {}

    /// What `BEGIN` or `END` reads, as far as that is known without asking the target.
    fn known(&self, read: &Read) -> Value;

    /// As [`Source::known`], with what only the target can tell.
    async fn read(&mut self, reads: &[Read], _executor: &mut Executor) -> Vec<Value> {
        reads.iter().map(|read| self.known(read)).collect()
    }

    /// Ends the flow of events.
    async fn disarm(&mut self, _executor: &mut Executor) {}

    /// Fires what is left, without waiting.
    fn drain(&mut self, executor: &mut Executor);

    /// How the target failed, if it has ended so. May wait for its end.
    async fn failure(&mut self) -> Option<String> {
        None
    }

    /// Starts to undo what was done to the target, which goes on while the results are drawn.
    fn release(&mut self) {}

    /// Waits for that, and tells what the summary has no place for.
    async fn close(&mut self);

    fn summary(&self) -> Summary {
        Summary::default()
    }

    /// How many JVMs it is reading now.
    fn jvms(&self) -> usize {
        0
    }

    /// Whether the results may be wrong.
    fn is_corrupt(&self) -> bool {
        false
    }
}
