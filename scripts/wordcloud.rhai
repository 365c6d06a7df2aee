//! Word cloud of the frames where busy threads spend their time.
//!
//!     $ jscript run wordcloud --pid 4242
//!     work.Stuck.burnCpu:52
//!     work.Stuck.handleRequest:52
//!     ...
//!
//!     $ jscript run wordcloud --pid 4242 every=5s cpu_over=80 -o cloud.svg
//!     $ jscript run wordcloud threads='http-*' --dumps dumps/
param root = "";       /// Sample only what is done under this method.
param threads = "*";   /// Names of the threads to sample, as a glob.
param every = 100ms;   /// Time between samples of a live JVM.
param cpu_over = 0;    /// Sample only while the JVM uses more than this percent of one core.
param top = 100;       /// How many frames to show.
param idle = false;    /// Keep idle threads and plumbing too.

import "lib/busy" as busy;
import "deadlocks" as deadlocks;

let seen = busy::NOTHING_SEEN;
let waits = #{};

sample(every) /(cpu_over == 0 || process_cpu() > cpu_over) && matches(thread_name, threads)
        && (root == "" || if live { within(root) } else { frame(root) != () })/ {
    let frames = stack();
    let first = busy::first_frame(frames, state, lock, is_virtual, idle);
    seen = busy::add(seen, first);
    if deadlocked { waits += deadlocks::wait(tid, thread_name, lock, owner, frames); }
    if first == () { return; }
    if frames[first] == busy::TRUNCATED { first += 1; }
    for frame in frames.extract(first) { @words[frame] = count(); }
}

END { cloud(@words, busy::options(seen, waits, top)); }
