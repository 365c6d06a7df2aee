//! Reaches the agents of the JVMs to trace.

use std::ffi::OsString;
use std::process::Child;

use tokio::task::spawn_blocking;

use super::jvm::Jvm;
use crate::console::tell;
use crate::failure::Failure;
use crate::source::AGENT;

pub async fn attach(pids: &[u32]) -> Result<Vec<Jvm>, Failure> {
    let attach = |&pid: &u32| spawn_blocking(move || jscript_attach::connect(pid, &AGENT));
    let mut outcomes = Vec::new();
    for attaching in pids.iter().map(attach).collect::<Vec<_>>() {
        let connection =
            attaching.await.map_err(Failure::target)?.map_err(|error| error.to_string());
        outcomes.push(connection.and_then(|connection| Jvm::new(connection, pids.len() > 1)));
    }
    survivors(outcomes)
}

pub async fn launch(command: Vec<OsString>) -> Result<(Jvm, Child), Failure> {
    let launching = spawn_blocking(move || jscript_attach::launch(&command, &AGENT));
    let (child, connection) = launching.await.map_err(Failure::target)??;
    Ok((Jvm::new(connection, false).map_err(Failure::Target)?, child))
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
