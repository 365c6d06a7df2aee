//! Each of the collector's pauses, then their histogram and their share of the time.
//!
//!     $ jscript run gc --pid 4242
//!         8.43ms  paused     6.28ms  heap in use    1.45MiB  System.gc()
//!         13.8ms  paused     4.57ms  heap in use    1.49MiB  System.gc()
//!     Pauses
//!       count     sum     min     avg     max     p50     p90     p99  cause
//!           2  10.8ms  4.57ms  5.42ms  6.28ms  4.58ms  6.25ms  6.25ms  System.gc()
//!     ...
//!     Paused for 10.8ms of 316ms: 3.43%
let paused = 0;

gc {
    paused += duration;
    @pauses[cause] = hist(duration);
    let used = if heap_used == null { "unknown" } else { fmt_size(heap_used) };
    printf("%10s  paused %10s  heap in use %10s  %s\n", fmt_time(ts), fmt_time(duration), used, cause);
}

END {
    table(@pauses, #{ title: "Pauses" });
    printf("Paused for %s of %s: %.2f%%\n", fmt_time(paused), fmt_time(ts), 100.0 * paused / ts);
}
