//! Flame graph of where busy threads spend their time.
//!
//!     $ jscript run flame --pid 4242
//!     work.Stuck.handleRequest;work.Stuck.renderReport;work.Stuck.burnCpu 52
//!     work.Stuck.creditThenDebit 13
//!     ...
//!
//!     $ jscript run flame --pid 4242 every=10ms --for 30s -o flame.svg
//!     $ jscript run flame -o flame.pprof --dumps dumps/
param threads = "*";   /// Names of the threads to sample, as a glob.
param every = 100ms;   /// Time between samples of a live JVM.
param cpu_over = 0;    /// Sample only while the JVM uses more than this percent of one core.
param top = 10000;     /// The most boxes to draw.
param idle = false;    /// Keep idle threads and plumbing too.

import "idle" as rules;
import "deadlocks" as deadlocks;

let samples = 0;
let idle_samples = 0;
let plumbing = 0;
let waits = #{};

sample(every) /(cpu_over == 0 || process_cpu() > cpu_over) && matches(thread_name, threads)/ {
    let frames = stack();
    samples += 1;
    if deadlocked {
        let frame = deadlocks::waiting_frame(frames);
        waits[`${tid} ${thread_name}`] = #{ tid: tid, name: thread_name, lock: lock, owner: owner, frame: frame };
    }
    if !idle && rules::is_idle(state, lock, frames[-1], frames.len) {
        idle_samples += 1;
    } else {
        let skipped = if idle { 0 } else { rules::plumbing(frames) };
        plumbing += skipped;
        @stacks[frames.extract(skipped)] = count();
    }
}

END {
    let note = rules::report(samples, idle_samples, plumbing);
    for line in deadlocks::describe(waits.values()) { note += "\n" + line; }
    flame(@stacks, #{ title: "Where the busy threads are", limit: top, note: note });
}
