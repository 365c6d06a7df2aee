//! Module: what wordcloud and flame keep of each sample, and their note on the rest.

import "idle" as rules;
import "deadlocks" as deadlocks;

const NOTHING_SEEN = #{ samples: 0, idle: 0, plumbing: 0 };

// The outermost frame of a stack that a thread dump has cut short.
const TRUNCATED = "(truncated)";

// What a thread with nothing to do shows in its innermost frames: the JDK, and the pools' queues.
const WITHOUT_WORK = [
    "java.", "jdk.", "sun.", "com.sun.", "org.apache.tomcat.util.threads.",
    "org.eclipse.jetty.util.", "org.jboss.threads.", "io.netty.util.", TRUNCATED,
];

// A virtual thread is made for one task, so it is idle only in these.
const AWAITING_WORK = #{
    "java.util.concurrent.ThreadPoolExecutor.getTask": true,
    "sun.nio.ch.Poller.subPollerLoop": true,
    "sun.nio.ch.NioSocketImpl.accept": true,
    "sun.nio.ch.ServerSocketChannelImpl.accept": true,
};

// The index of the outermost frame to show, or () for an idle thread.
fn first_frame(frames, state, lock, is_virtual, keep_idle) {
    if keep_idle { return 0; }
    if is_virtual { return if frames.some(|frame| frame in AWAITING_WORK) { () } else { rules::plumbing(frames) }; }
    let is_deep = frames[0] == TRUNCATED && frames.some(|frame| is_work(frame));
    let depth = if is_deep { 1_000_000 } else { frames.len };
    if rules::is_idle(state, lock, frames[-1], depth) { () } else { rules::plumbing(frames) }
}

// The same for a thread that is on the CPU.
fn first_running_frame(frames, keep_plumbing) {
    if keep_plumbing { 0 } else { rules::plumbing(frames) }
}

fn is_work(frame) {
    for start in WITHOUT_WORK {
        if frame.starts_with(start) { return false; }
    }
    true
}

// Adds a sample, by what `first_frame` gave for it.
fn add(seen, first) {
    seen.samples += 1;
    if first == () { seen.idle += 1; } else { seen.plumbing += first; }
    seen
}

// For the view.
fn options(seen, waits, limit) {
    let note = rules::report(seen.samples, seen.idle, seen.plumbing);
    for line in deadlocks::describe(waits.values()) { note += "\n" + line; }
    #{ title: "Where the busy threads are", limit: limit, note: note }
}

fn cpu_options(seen, every, limit) {
    let note = `${seen.samples} samples of ${fmt_time(every)} on the CPU. Threads that wait show with wall=true.`;
    #{ title: "Where the CPU time goes", limit: limit, note: note }
}
