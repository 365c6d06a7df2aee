//! Where the time of a service's requests goes. It needs no class name.
//!
//!     $ jscript run why --pid 4242
//!     142 tasks ran under one set of methods, and took 8.13ms on average and 61.5ms at most.
//!     45% is in faults.Mill.cool: asleep in java.lang.Thread.sleep, at line 75.
//!     ...
param root = ":entry";  /// A task is one call of this, and all that it hands off.
param watch = 5s;       /// How long to measure once the search has settled.
param lines = 24;       /// The most lines of the tree.

import "lib/findings" as findings;
import "frames" as frames;

// How long it waits for the search, and for a first task while threads are busy with something.
const PATIENCE = 50s;
const STUCK = 20s;
// With fewer tasks it measures up to three times as long.
const MANY = 100;

method-return([root, ":hot"]) /within(root)/ { @calls[path(root)] = stats(duration); }

task-end(root) {
    @tasks = stats(duration);
    @queued = sum(queued);
}

let watched = 0;
let has_tasks = false;

tick(250ms) {
    let found = search();
    if found.settled { watched += 250ms; }
    let tasks = if @tasks.len() > 0 { @tasks.rows()[0].value.count } else { 0 };
    has_tasks = has_tasks || tasks > 0;
    let has_enough = watched > watch && tasks >= MANY || watched > 3 * watch && tasks > 0;
    let is_stuck = ts > STUCK && !has_tasks && !found.samples.is_empty();
    if has_enough || is_stuck || ts > PATIENCE + watch { exit(); }
}

END {
    for line in findings::describe(@calls.top(400), @tasks.rows(), @queued.rows(), search()) { print(line); }
    tree(@calls, #{ title: "Where the time goes", brief: frames::OWN, limit: lines });
}
