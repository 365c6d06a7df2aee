//! Has the JVM transform loaded classes again.

use jscript_jvm::{Error, Frame, Ref};

use crate::Instrument;
use crate::own_changes::{self, is_by_us};

/// The native methods through which Java agents change classes.
const REDEFINERS: [&str; 2] = ["retransformClasses0", "redefineClasses0"];

/// Told of each class that the JVM will not change, by its name.
pub type Refused = fn(&Instrument, String, Error);

/// A thread that links a class in the course of redefining may hold its lock, and would wait for itself.
pub fn is_redefining(instrument: &Instrument) -> bool {
    let redefines = |frame: &Frame| {
        let name = || instrument.tool.method_name(frame.method);
        frame.location < 0 && name().is_some_and(|(name, _)| REDEFINERS.contains(&&*name))
    };
    is_by_us() || instrument.stacks.walk(instrument.tool.current_depth()).iter().any(redefines)
}

/// One refused class fails its whole batch, so a failed batch is halved until that class is alone.
pub fn apply(instrument: &Instrument, classes: &[Ref], refused: Refused) {
    if classes.is_empty() {
        return;
    }
    let outcome = own_changes::during(|| instrument.tool.retransform(classes));
    match (outcome, classes) {
        (Ok(()), _) => {}
        (Err(error), _) if error.is_wrong_phase() => {}
        (Err(error), [class]) => refused(instrument, instrument.tool.class_name(*class), error),
        (Err(_), _) => {
            let (first, second) = classes.split_at(classes.len() / 2);
            [first, second].iter().for_each(|half| apply(instrument, half, refused));
        }
    }
}
