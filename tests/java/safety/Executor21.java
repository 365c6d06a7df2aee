package safety;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/** A round submits 10,000 tasks, each to a virtual thread of its own, which all wait for the last. */
public final class Executor21 {
    private static final int TASKS = 10_000;

    private Executor21() {}

    static int task(CountDownLatch all) throws InterruptedException {
        all.countDown();
        all.await();
        return 0;
    }

    static long round() throws InterruptedException {
        CountDownLatch all = new CountDownLatch(TASKS);
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < TASKS; i++) executor.submit(() -> task(all));
        }
        // The last task closes the executor before it has returned. The one carrier then runs this.
        Thread.startVirtualThread(() -> {}).join();
        return all.getCount();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Executor21.class, Executor21::round);
    }
}
