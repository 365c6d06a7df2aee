package bench;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import work.Driver;

/** {@code Pool T D}: T threads are parked under D calls each, while a round does arithmetic on the main thread. */
public final class Pool {
    private static final int STEPS = 10_000_000;

    private final CountDownLatch parked;

    private Pool(int threads) {
        parked = new CountDownLatch(threads);
    }

    private void receive(int depth) {
        if (depth > 2) {
            handle(depth - 1);
            return;
        }
        parked.countDown();
        while (true) LockSupport.park();
    }

    private void handle(int depth) {
        receive(depth - 1);
    }

    private static long round() {
        long state = 1;
        for (int step = 0; step < STEPS; step++) state = (state ^ state >>> 29) * 0x9E3779B97F4A7C15L + step;
        return state;
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]);
        int depth = Integer.parseInt(args[1]);
        Pool pool = new Pool(threads);
        for (int started = 0; started < threads; started++) {
            Thread thread = new Thread(() -> pool.receive(depth), "pool-" + started);
            thread.setDaemon(true);
            thread.start();
        }
        pool.parked.await();
        Driver.serve(Pool.class, Pool::round);
    }
}
