//! Each of the collector's pauses, then their histogram and their share of the time.
//!
//!     jscript run gc --pid 4242 --for 10m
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
