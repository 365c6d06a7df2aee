//! Who is busy, blocked or deadlocked: a refreshing table of threads, like top.
//!
//!     $ jscript run threads --pid 4242
//!     Threads, by CPU time since the last sample
//!         sum  status      thread_name  frame
//!       498ms  RUNNABLE    http-exec-2  work.Stuck.burnCpu
//!         0ns  DEADLOCKED  transfer-ab  work.Stuck.debitThenCredit, for transfer-ba
//!     ...
//!
//!     $ jscript run threads --dumps jstack.txt
param every = 1s;  /// Time between refreshes.
param top = 30;    /// How many threads to show.

import "deadlocks" as deadlocks;

// Of the samples that have not been shown yet.
let sampled_at = ();
let waits = #{};

sample(every) {
    sampled_at = ts;
    let frame = deadlocks::waiting_frame(stack(16));
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, [frame]); }
    let status = if deadlocked { "DEADLOCKED" } else { state ?? "?" };
    if owner != () { frame += `, for ${owner}`; }
    @threads[status, thread_name, frame] = sum(cpu_time ?? 0);
}

// A round of samples takes a moment to arrive, so it is shown a little later.
tick(every / 4), END /sampled_at != () && (probe == "END" || ts - sampled_at > every / 4)/ {
    table(@threads, #{ title: "Threads, by CPU time since the last sample", limit: top, refresh: true });
    for line in deadlocks::describe(waits.values()) { print(line); }
    @threads.clear();
    sampled_at = ();
    waits = #{};
}
