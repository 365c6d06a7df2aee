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

import "lib/busy" as busy;
import "deadlocks" as deadlocks;

let seen = busy::NOTHING_SEEN;
let waits = #{};

sample(every) /(cpu_over == 0 || process_cpu() > cpu_over) && matches(thread_name, threads)/ {
    let frames = stack();
    let first = busy::first_frame(frames, state, lock, idle);
    seen = busy::add(seen, first);
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, frames); }
    if first != () { @stacks[frames.extract(first)] = count(); }
}

END { flame(@stacks, busy::options(seen, waits, top)); }
