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
let has_shown = false;

// There may be very many of these, so like stacks are counted in the JVM.
sample(every) /is_virtual && pinned == ()/ { @unmounted[state ?? "?", stack(24), frame(OWN)] = count(); }

sample(every) /!is_virtual || pinned != ()/ {
    sampled_at = ts;
    let own = frame(OWN);
    let frame = frames::telling(stack(24), own);
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, stack(24)); }
    let status = if deadlocked { "DEADLOCKED" } else if pinned != () { "PINNED" } else { state ?? "?" };
    if owner != () { frame += `, for ${owner}`; }
    if pinned != () { frame += `, pinned by ${pinned}`; }
    own = own ?? "";
    let thread_name = if thread_name == "" { `#${tid}` } else { thread_name };
    @threads[status, thread_name, frame, own] = sum(cpu_time ?? 0);
}

// Platform threads come last in a round.
END /sampled_at == () && !has_shown && @unmounted.len() > 0/ {
    print("The trace ended in the middle of the first round, so these are only some of the threads.");
    sampled_at = ts;
}

// A round of samples takes a moment to arrive, so it is shown a little later.
tick(every / 4), END /sampled_at != () && (probe == "END" || ts - sampled_at > every / 4)/ {
    has_shown = true;
    table(@threads, #{ title: "Threads, by CPU time since the last sample", limit: top, refresh: true });
    for row in @unmounted.rows() {
        let status = row.key[0];
        let frame = frames::telling(row.key[1], row.key[2]);
        let own = row.key[2] ?? "";
        @virtual[status, frame, own] = sum(row.value);
    }
    if @virtual.len() > 0 { table(@virtual, #{ title: "Virtual threads that are not running", limit: top }); }
    for line in deadlocks::describe(waits.values()) { print(line); }
    @threads.clear();
    @unmounted.clear();
    @virtual.clear();
    sampled_at = ();
    waits = #{};
}
