//! Reaches the agents of the JVMs to trace.

use std::process::Child;

use tokio::task::spawn_blocking;

use super::Target;
use crate::cli::{Failure, tell};
use crate::source::AGENT;
use crate::source::live::Jvm;

/// With the process that was launched, if one was.
pub async fn connect(target: &Target) -> Result<(Vec<Jvm>, Option<Child>), Failure> {
    match target {
        Target::Pids(pids) => {
            let attach = |&pid: &u32| spawn_blocking(move || jscript_attach::connect(pid, &AGENT));
            let mut outcomes = Vec::new();
            for attaching in pids.iter().map(attach).collect::<Vec<_>>() {
                let connection =
                    attaching.await.map_err(Failure::target)?.map_err(|error| error.to_string());
                outcomes
                    .push(connection.and_then(|connection| Jvm::new(connection, pids.len() > 1)));
            }
            Ok((survivors(outcomes)?, None))
        }
        Target::Launch(command) => {
            let command = command.clone();
            let launching = spawn_blocking(move || jscript_attach::launch(&command, &AGENT));
            let (child, connection) = launching.await.map_err(Failure::target)??;
            Ok((vec![Jvm::new(connection, false).map_err(Failure::Target)?], Some(child)))
        }
        Target::Dumps(_) => Ok((Vec::new(), None)),
    }
}

/// One JVM's failure does not end the others' trace, but is reported.
pub fn survivors(outcomes: Vec<Result<Jvm, String>>) -> Result<Vec<Jvm>, Failure> {
    let (mut jvms, mut failures) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(jvm) => jvms.push(jvm),
            Err(failure) => failures.push(failure),
        }
    }
    if jvms.is_empty() && !failures.is_empty() {
        return Err(Failure::Target(failures.join("\nerror: ")));
    }
    failures.iter().for_each(|failure| tell(format!("warning: {failure}")));
    Ok(jvms)
}
