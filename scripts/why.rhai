//! Where the time of a service's requests goes. It needs no class name.
//!
//!     $ jscript run why --pid 4242
//!     120 tasks ran under one set of methods, and took 16.8ms on average.
//!     74% is in faults.Mill.clean: asleep in java.lang.Thread.sleep, at line 79.
//!     ...
param root = ":entry";  /// A task is one call of this.
param watch = 5s;       /// How long to measure once the search has settled.
param lines = 24;       /// The most lines of the tree.

import "lib/findings" as findings;
import "frames" as frames;

// How long it waits for the search, and for a first task while threads are busy with something.
const PATIENCE = 50s;
const STUCK = 20s;

method-return([root, ":hot"]) /within(root)/ { @calls[path(root)] = stats(duration); }

let watched = 0;
let has_tasks = false;

tick(250ms) {
    let found = search();
    if found.settled { watched += 250ms; }
    has_tasks = has_tasks || @calls.len() > 0;
    let is_stuck = ts > STUCK && !has_tasks && !found.samples.is_empty();
    if watched > watch && @calls.len() > 0 || is_stuck || ts > PATIENCE + watch { exit(); }
}

END {
    for line in findings::describe(@calls.rows(), search()) { print(line); }
    tree(@calls, #{ title: "Where the time goes", brief: frames::OWN, limit: lines });
}
