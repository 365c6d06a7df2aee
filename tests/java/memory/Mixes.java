package memory;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import work.Driver;

/**
 * Allocates arrays of two sizes in turn, each in a method of its own. The arguments are the two
 * sizes, the bytes of each kind in one turn, the turns, and the threads that share them one after
 * another, or 0 for the main thread. A round prints the bytes of each method, by the JVM's count.
 */
public final class Mixes {
    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final AtomicLong FIRST = new AtomicLong();
    private static final AtomicLong SECOND = new AtomicLong();
    static volatile byte[] sink;

    private Mixes() {}

    static void first(int size, int count) {
        for (int i = 0; i < count; i++) sink = new byte[size];
    }

    static void second(int size, int count) {
        for (int i = 0; i < count; i++) sink = new byte[size];
    }

    static void turns(int first, int second, int bytes, int turns) {
        long id = Thread.currentThread().getId();
        for (int turn = 0; turn < turns; turn++) {
            long before = THREADS.getThreadAllocatedBytes(id);
            first(first, bytes / first);
            long between = THREADS.getThreadAllocatedBytes(id);
            second(second, bytes / second);
            FIRST.addAndGet(between - before);
            SECOND.addAndGet(THREADS.getThreadAllocatedBytes(id) - between);
        }
    }

    static long round(int first, int second, int bytes, int turns, int threads) throws Exception {
        if (threads == 0) turns(first, second, bytes, turns);
        for (int i = 0; i < threads; i++) {
            Thread thread = new Thread(() -> turns(first, second, bytes, turns / threads));
            thread.start();
            thread.join();
        }
        System.err.println("allocated " + FIRST.getAndSet(0) + " " + SECOND.getAndSet(0));
        return 0;
    }

    public static void main(String[] args) throws Exception {
        int[] n = java.util.Arrays.stream(args).mapToInt(Integer::parseInt).toArray();
        Driver.serve(Mixes.class, () -> round(n[0], n[1], n[2], n[3], n[4]));
    }
}
