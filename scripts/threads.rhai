//! Who is busy, blocked or deadlocked: a refreshing table of threads, like top.
//!
//!     $ jscript run threads --pid 4242
//!     Threads, by CPU time since the last sample
//!         sum  status      thread_name  frame                                        own
//!       498ms  RUNNABLE    http-exec-2  work.Stuck.burnCpu                           work.Stuck.burnCpu:68
//!         0ns  DEADLOCKED  transfer-ab  work.Stuck.debitThenCredit, for transfer-ba  work.Stuck.debitThenCredit:40
//!     ...
//!
//!     $ jscript run threads --dumps jstack.txt
param every = 1s;  /// Time between refreshes.
param top = 30;    /// How many threads to show.
param app = "";    /// The application's own methods; by default, all but well-known libraries.

import "deadlocks" as deadlocks;
import "frames" as frames;

const OWN = frames::own(app);

// Of the samples that have not been shown yet.
let sampled_at = ();
let waits = #{};

sample(every) {
    sampled_at = ts;
    let own = frame(OWN);
    let frame = frames::telling(stack(24), own);
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, stack(24)); }
    let status = if deadlocked { "DEADLOCKED" } else { state ?? "?" };
    if owner != () { frame += `, for ${owner}`; }
    own = own ?? "";
    @threads[status, thread_name, frame, own] = sum(cpu_time ?? 0);
}

// A round of samples takes a moment to arrive, so it is shown a little later.
tick(every / 4), END /sampled_at != () && (probe == "END" || ts - sampled_at > every / 4)/ {
    table(@threads, #{ title: "Threads, by CPU time since the last sample", limit: top, refresh: true });
    for line in deadlocks::describe(waits.values()) { print(line); }
    @threads.clear();
    sampled_at = ();
    waits = #{};
}
