//! Takes a search for `:hot` from one round to the next.

use jscript_bus::control::Request;
use jscript_exec::Executor;

use super::jvm::Jvm;

/// The aggregations start afresh while no task runs in any JVM, so they hold only whole tasks of one round.
pub async fn follow(jvms: &mut [Jvm], executor: &mut Executor) {
    if executor.is_done() || !jvms.iter().any(|jvm| jvm.notes.is_round_over) {
        return;
    }
    ask_all(jvms, &Request::EndRound, executor).await;
    for jvm in jvms.iter_mut() {
        jvm.notes.is_round_over = false;
        jvm.settle(executor).await;
    }
    executor.start_afresh();
    ask_all(jvms, &Request::BeginRound, executor).await;
}

async fn ask_all(jvms: &mut [Jvm], request: &Request, executor: &mut Executor) {
    jvms.iter_mut().for_each(|jvm| jvm.request(request));
    for jvm in jvms {
        jvm.await_answer(Some(executor)).await;
    }
}

pub fn tell_script(jvms: &[Jvm], executor: &mut Executor) {
    executor.set_searches(jvms.iter().filter_map(|jvm| jvm.notes.search.clone()).collect());
}
