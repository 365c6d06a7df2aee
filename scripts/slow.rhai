//! The call tree of each task that takes too long, and of no other.
//!
//!     $ jscript run slow --pid 4242 root=Shop.round over=10us
//!     2026-12-25 06:33:57.894 main: work.Shop.round() took 17.7ms
//!       calls   total       %    self      %
//!           1  17.7ms  100.0%   269us   1.5%  work.Shop.round
//!       1,000  17.4ms   97.8%  16.0ms  90.0%  ├ work.Shop.checkout
//!     ...
param classes = ":app";  /// Methods to show in the tree.
param root = classes;    /// A task is one call of this, and all that it hands off.
param over = 100ms;      /// How long a task may take.

fn describe(thread_name, name, args, took, thrown, message) {
    let list = if args == null { "[…]" } else { args.to_string() };
    let text = `${thread_name}: ${name}(${list.sub_string(1, list.len() - 2)}) took ${fmt_time(took)}`;
    if thrown == null { return text; }
    `${text} and threw ${thrown}` + if message != null { `: ${message}` }
}

// The last tree that was shown of each shape.
let shown = assoc();
// Calls that were slow by themselves, until their tasks end. An end may arrive first.
let unended = assoc();
let ended = assoc();
// A root that was quick never comes, so older ends are forgotten.
let ended_earlier = assoc();
const RECENT = 10_000;

method-return(root) /depth(root) == 1 && duration > over/ {
    if (ended.remove([pid, task(root)]) ?? ended_earlier.remove([pid, task(root)])) != null { return; }
    let title = `${walltime} ` + describe(thread_name, name, if recorded("args") { args }, duration,
        if recorded("thrown") { thrown }, if recorded("message") { message });
    unended[[pid, task(root)]] = #{ title: title, calls: calls([root, classes]) };
}

task-end(root) /duration > over/ {
    if ended.len() >= RECENT { ended_earlier = ended; ended = assoc(); }
    if unended.remove([pid, task]) == null { ended[[pid, task]] = true; }
    let title = `${walltime} ` + describe(thread_name, name, if recorded("args") { args }, duration,
        if recorded("thrown") { thrown }, if recorded("message") { message });
    let own = calls([root, classes]);
    let shape = `${own.shape()} ${thrown}`;
    let like = shown[shape];
    if own.shape() == 0 {
        print(`${title}; its calls were not traced, to keep the budget`);
    } else if like != null && duration < 2 * like.took {
        print(`${title}, like the one at ${like.time}`);
    } else {
        shown[shape] = #{ took: duration, time: walltime.split(" ")[1] };
        tree(own, #{ title: title });
    }
}

END {
    for open in unended.values() {
        tree(open.calls, #{ title: `${open.title}, and what it handed off had not ended` });
    }
}
