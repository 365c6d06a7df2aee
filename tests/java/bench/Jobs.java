package bench;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/**
 * {@code Jobs inside|outside N}: a round hands N jobs to a pool of one, in batches of 100 that each wait for their last.
 * A batch is inside a call of {@code request}, or outside any.
 */
public final class Jobs {
    private static final int BATCH = 100;
    private static final ExecutorService POOL = Executors.newFixedThreadPool(1);

    private Jobs() {}

    static void leaf(CountDownLatch done) {
        done.countDown();
    }

    static void request() throws InterruptedException {
        batch();
    }

    private static void batch() throws InterruptedException {
        CountDownLatch done = new CountDownLatch(BATCH);
        for (int job = 0; job < BATCH; job++) POOL.submit(() -> leaf(done));
        done.await();
    }

    public static void main(String[] args) throws Exception {
        boolean inside = args[0].equals("inside");
        int batches = Integer.parseInt(args[1]) / BATCH;
        Driver.serve(Jobs.class, () -> {
            for (int batch = 0; batch < batches; batch++) {
                if (inside) request();
                else batch();
            }
            return 0;
        });
    }
}
