//! Time spent waiting for monitors and java.util.concurrent locks, by class, waiter and owner.
//!
//!     $ jscript run locks --pid 4242 --for 30s
//!     Waits by the lock's class
//!       count     sum     min     avg     max  class
//!         200   7.40s  24.3ms  37.0ms  43.8ms  work.Crowd$Gate
//!         595  35.7ms  4.59us  59.9us   459us  work.Crowd$Visitor
//!     ...
param top = 15;  /// How many rows to show in each table.

lock-wait {
    @locks[class] = stats(duration);
    @waiters[thread_name, class] = stats(duration);
    @owners[owner, class] = stats(duration);
}

END {
    table(@locks, #{ title: "Waits by the lock's class", limit: top });
    table(@waiters, #{ title: "By waiter", limit: top });
    table(@owners, #{ title: "By owner (null where the wait was too short to tell, or readers held the lock)", limit: top });
}
