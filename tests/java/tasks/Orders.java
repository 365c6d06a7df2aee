package tasks;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/** A handler that returns a future at once. Its two jobs take 100 ms each, on a pool of one; with an argument, one never ends. */
public final class Orders {
    private static final ExecutorService POOL = Executors.newSingleThreadExecutor();
    private static long shipping = 100;

    private Orders() {}

    static CompletableFuture<Void> handle(String order) {
        return CompletableFuture.allOf(
                CompletableFuture.runAsync(Orders::price, POOL), CompletableFuture.runAsync(Orders::ship, POOL));
    }

    static void price() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (long end = threads.getCurrentThreadCpuTime() + 100_000_000; threads.getCurrentThreadCpuTime() < end; ) {}
    }

    static void ship() {
        try {
            Thread.sleep(shipping);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        handle("warm").get();
        if (args.length > 0) shipping = Long.MAX_VALUE;
        Driver.serve(Orders.class, () -> {
            handle("tea").get();
            // The pool has one worker, so the task is over once this has run.
            return POOL.submit(() -> 0).get();
        });
    }
}
