//! Flame graph of where the CPU time goes; or, with wall=true, of where busy threads spend their time.
//!
//!     $ jscript run flame --pid 4242
//!     work.Stuck.handleRequest;work.Stuck.renderReport;work.Stuck.burnCpu 520
//!     (compiler) 13
//!     ...
//!
//!     $ jscript run flame --pid 4242 root=Shop.checkout --for 30s -o flame.svg
//!     $ jscript run flame -o flame.pprof --dumps dumps/
param wall = !live;        /// Count waiting too, not only CPU time. Thread dumps always do.
param root = "";           /// Sample only what is done under this method.
param threads = "*";       /// Names of the threads to sample, as a glob.
param every = 0;           /// CPU time between samples; 0 is 10ms, or with wall=true 100ms on the clock.
param cpu_over = 0;        /// Sample only while the JVM uses more than this percent of one core.
param top = 10000;         /// The most boxes to draw.
param idle = false;        /// Keep idle threads and plumbing too.
param lines = has_source;  /// Also count CPU samples by line, which a page with --source shows beside the code.

import "lib/busy" as busy;
import "deadlocks" as deadlocks;

const EVERY = if every != 0 { every } else if wall { 100ms } else { 10ms };

let seen = busy::NOTHING_SEEN;
let waits = #{};

cpu-sample(EVERY) /!wall && (root == "" || within(root)) && (cpu_over == 0 || process_cpu() > cpu_over)
        && (threads == "*" || matches(thread_name, threads))/ {
    let frames = stack();
    let first = busy::first_running_frame(frames, idle);
    seen = busy::add(seen, first);
    @stacks[frames.extract(first)] = count();
}

cpu-sample(EVERY) /(lines && !wall) && (root == "" || within(root)) && (cpu_over == 0 || process_cpu() > cpu_over)
        && (threads == "*" || matches(thread_name, threads))/ {
    @lines[name, line] = count();
}

sample(EVERY) /wall && (cpu_over == 0 || process_cpu() > cpu_over) && matches(thread_name, threads)
        && (root == "" || if live { within(root) } else { frame(root) != () })/ {
    let frames = stack();
    let first = busy::first_frame(frames, state, lock, is_virtual, idle);
    seen = busy::add(seen, first);
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, frames); }
    if first != () { @stacks[frames.extract(first)] = count(); }
}

END {
    flame(@stacks, if wall { busy::options(seen, waits, top) } else { busy::cpu_options(seen, EVERY, top) });
    if lines && !wall { table(@lines, #{ title: "CPU samples, by line", limit: 20 }); }
}
