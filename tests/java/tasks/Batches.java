package tasks;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/** A round is 50 requests. Each calls {@code step} 2,000 times, and hands off 100 more. */
public final class Batches {
    private static final ExecutorService POOL = Executors.newSingleThreadExecutor();

    private Batches() {}

    /** Long enough for shut gates to fit a budget of 2%, and too short for probes to. */
    static long step(long value) {
        for (int turn = 0; turn < 1000; turn++) value = value * 6364136223846793005L ^ value >>> 29;
        return value;
    }

    static long steps(int count) {
        long value = 1;
        for (int done = 0; done < count; done++) value = step(value);
        return value;
    }

    static long request() throws Exception {
        return steps(2000) + POOL.submit(() -> steps(100)).get();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Batches.class, () -> {
            long sum = 0;
            for (int request = 0; request < 50; request++) sum += request();
            return sum;
        });
    }
}
