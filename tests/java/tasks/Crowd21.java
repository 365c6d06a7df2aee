package tasks;

import static tasks.Work.NONE;
import static tasks.Work.leaf;
import static tasks.Work.request;
import static tasks.Work.unchecked;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/** One task with 10,000 virtual threads, all alive at once, and one with a structured scope. */
public final class Crowd21 {
    private static final int THREADS = 10_000;

    private Crowd21() {}

    /** By reflection, since it is a preview and differs between JDKs. */
    private static void forkInScope(Callable<Object> job) throws Exception {
        Class<?> type = Class.forName("java.util.concurrent.StructuredTaskScope");
        Object made = type.isInterface() ? type.getMethod("open").invoke(null) : type.getConstructor().newInstance();
        try (AutoCloseable scope = (AutoCloseable) made) {
            for (int fork = 0; fork < 3; fork++) type.getMethod("fork", Callable.class).invoke(scope, job);
            type.getMethod("join").invoke(scope);
        }
    }

    private static long round() throws Exception {
        CountDownLatch all = new CountDownLatch(THREADS);
        Thread woken = Thread.startVirtualThread(() -> unchecked(() -> {
            all.await();
            leaf(NONE);
        }));
        try (ExecutorService each = Executors.newVirtualThreadPerTaskExecutor()) {
            request("crowd", () -> {
                for (int thread = 0; thread < THREADS; thread++) {
                    each.execute(() -> unchecked(() -> {
                        all.countDown();
                        all.await();
                        leaf("crowd");
                    }));
                }
            });
        }
        woken.join();
        request("scope", () -> forkInScope(Executors.callable(() -> leaf("scope"))));
        request("last", () -> {});
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Crowd21.class, Crowd21::round);
    }
}
