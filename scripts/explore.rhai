//! Linked views of a few tasks, as one HTML file.
//!
//!     $ jscript run explore --pid 4242 root=Shop.checkout times=5 -o trace.html
//!     Traced 26 methods in 6 classes.
param classes = ":app";  /// Methods to trace.
param root = classes;    /// A task is one call of this.
param times = 5;         /// Stop after this many tasks; 0 for no limit.
param types = classes;   /// Objects to follow; empty for none, and then the JVM is not paused.

method-return([root, classes]) /within(root) && (times == 0 || task(root) <= times)/ { keep(); }

alloc(types, classes), free(types, classes), survivor(types, classes)
/types != "" && within(root) && (times == 0 || task(root) <= times)/ { keep(); }

gc { keep(); }

lock-wait /within(root) && (times == 0 || task(root) <= times)/ { keep(); }

sample(1s) /state != "RUNNABLE" && deadlocked/ { keep(); }

// On several threads, tasks may end in another order than they began.
let finished = 0;

task-end(root) /times > 0 && task <= times/ {
    finished += 1;
    if finished == times { exit(); }
}

END { timeline(#{ title: root }); }
