package tasks;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static tasks.Work.NONE;
import static tasks.Work.leaf;
import static tasks.Work.request;
import static tasks.Work.unchecked;

import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import work.Driver;

/** Every way in which the JDK hands work on, and every way in which that may go wrong. */
public final class Errands {
    private static final ExecutorService POOL = Executors.newFixedThreadPool(2);
    private static final ExecutorService SINGLE = Executors.newSingleThreadExecutor();
    private static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
    private static final ExecutorService OVERRIDING =
            new ThreadPoolExecutor(1, 1, 0, HOURS, new LinkedBlockingQueue<>()) {
                @Override
                protected void beforeExecute(Thread worker, Runnable job) {}

                @Override
                protected void afterExecute(Runnable job, Throwable thrown) {}
            };
    /** So that no collection ends a task that something else should have. */
    private static final List<Object> KEPT = new ArrayList<>();

    private Errands() {}

    private static <T> T kept(T object) {
        KEPT.add(object);
        return object;
    }

    private static CountDownLatch block(ExecutorService pool) throws Exception {
        CountDownLatch begun = new CountDownLatch(1), gate = new CountDownLatch(1);
        pool.execute(() -> unchecked(() -> {
            begun.countDown();
            gate.await();
        }));
        begun.await();
        return gate;
    }

    private static void drain(ExecutorService pool) throws Exception {
        pool.shutdown();
        pool.awaitTermination(1, HOURS);
    }

    private static void pools() throws Exception {
        CountDownLatch gate = block(SINGLE);
        request("pool", () -> {
            for (int job = 0; job < 10; job++) POOL.submit(() -> leaf("pool")).get();
            for (int job = 0; job < 10; job++) SINGLE.execute(() -> leaf("pool"));
        });
        gate.countDown();
        SINGLE.submit(() -> leaf(NONE)).get();

        request("override", () -> OVERRIDING.submit(() -> leaf("override")).get());
        OVERRIDING.submit(() -> leaf(NONE)).get();

        ExecutorService fresh = Executors.newFixedThreadPool(1);
        request("fresh", () -> fresh.submit(() -> leaf("fresh")).get());
        fresh.execute(() -> leaf(NONE));
        drain(fresh);

        CountDownLatch done = new CountDownLatch(1);
        request("again", () -> again(1000, done));
        done.await();
    }

    private static void again(int left, CountDownLatch done) {
        leaf("again");
        if (left > 1) POOL.execute(() -> again(left - 1, done));
        else done.countDown();
    }

    private static void shared() throws Exception {
        String[] owners = {"first", "second", NONE};
        int[] runs = {0};
        Runnable job = kept(() -> leaf(owners[runs[0]++]));
        CountDownLatch gate = block(SINGLE);
        request("first", () -> SINGLE.execute(job));
        request("second", () -> SINGLE.execute(job));
        SINGLE.execute(job);
        gate.countDown();
        SINGLE.submit(() -> {}).get();
    }

    private static ThreadPoolExecutor tiny(RejectedExecutionHandler policy) {
        return new ThreadPoolExecutor(1, 1, 0, HOURS, new ArrayBlockingQueue<>(1), policy);
    }

    private static void refused() throws Exception {
        Runnable stray = kept(() -> leaf(NONE));
        ThreadPoolExecutor strict = tiny(new ThreadPoolExecutor.AbortPolicy());
        CountDownLatch gate = block(strict);
        request("refused", () -> {
            strict.execute(stray);
            strict.remove(stray);
            kept(strict.submit(() -> leaf("never"))).cancel(false);
            try {
                strict.execute(stray);
            } catch (RejectedExecutionException full) {
                leaf("refused");
            }
        });
        strict.purge();
        strict.execute(stray);
        gate.countDown();
        drain(strict);

        ThreadPoolExecutor lazy = tiny(new ThreadPoolExecutor.CallerRunsPolicy());
        gate = block(lazy);
        Runnable own = kept(() -> leaf("caller"));
        request("caller", () -> IntStream.range(0, 3).forEach(job -> lazy.execute(own)));
        gate.countDown();
        drain(lazy);

        ThreadPoolExecutor forgetful = tiny(new ThreadPoolExecutor.DiscardOldestPolicy());
        gate = block(forgetful);
        request("discarded", () -> forgetful.execute(stray));
        forgetful.execute(stray);
        gate.countDown();
        drain(forgetful);

        ThreadPoolExecutor stopped = tiny(new ThreadPoolExecutor.AbortPolicy());
        CountDownLatch begun = new CountDownLatch(1);
        stopped.submit(() -> {
            begun.countDown();
            return new CountDownLatch(1).await(1, HOURS);
        });
        begun.await();
        request("stopped", () -> stopped.execute(stray));
        stopped.shutdownNow();
    }

    private static void timers(ScheduledExecutorService timer) throws Exception {
        CountDownLatch ticks = new CountDownLatch(3), once = new CountDownLatch(2);
        Future<?>[] periodic = {null};
        Timer[] old = {null};
        request("timer", () -> {
            kept(timer.schedule(() -> leaf("never"), 1, HOURS)).cancel(false);
            periodic[0] = timer.scheduleAtFixedRate(() -> {
                if (ticks.getCount() > 0) leaf(NONE);
                ticks.countDown();
            }, 1, 1, MILLISECONDS);
            timer.schedule(() -> {
                leaf("timer");
                once.countDown();
            }, 20, MILLISECONDS);
            old[0] = new Timer(true);
        });
        old[0].schedule(new TimerTask() {
            @Override
            public void run() {
                leaf(NONE);
                once.countDown();
            }
        }, 0);
        ticks.await();
        once.await();
        periodic[0].cancel(false);
        kept(old[0]);
    }

    @SuppressWarnings("serial")
    private static final class Halves extends RecursiveAction {
        private final int size;

        Halves(int size) {
            this.size = size;
        }

        @Override
        protected void compute() {
            if (size == 1) leaf("fork");
            else invokeAll(new Halves(size / 2), new Halves(size / 2));
        }
    }

    private static void forks() throws Exception {
        ForkJoinPool four = new ForkJoinPool(4), one = new ForkJoinPool(1);
        request("fork", () -> four.invoke(new Halves(64)));
        four.submit(() -> leaf(NONE)).get();
        request("stream", () -> IntStream.range(0, 500).parallel().forEach(each -> leaf("stream")));
        CountDownLatch done = new CountDownLatch(1);
        one.execute(() -> {
            ForkJoinTask<?> stray = ForkJoinTask.adapt(() -> leaf(NONE)).fork();
            request("helper", () -> {
                stray.join();
                leaf("helper");
            });
            ForkJoinTask<?> other = ForkJoinTask.adapt(() -> leaf("helped"));
            request("helped", other::fork);
            request("joiner", other::join);
            done.countDown();
        });
        done.await();
        drain(four);
        drain(one);
    }

    private static int step(String owner, int value) {
        leaf(owner);
        return value + 1;
    }

    private static void futures() throws Exception {
        CompletableFuture<Integer> one = new CompletableFuture<>(), two = new CompletableFuture<>();
        List<CompletableFuture<?>> ends = new ArrayList<>();
        CompletableFuture<Integer> last = new CompletableFuture<>();
        ends.add(one.thenApply(value -> step(NONE, value)));
        request("stage", () -> {
            ends.add(one.thenApply(value -> step("stage", value)).thenApplyAsync(value -> step("stage", value), POOL));
            ends.add(one.thenCombine(two, (a, b) -> step("stage", a + b)));
            ends.add(one.thenCompose(value -> last));
            ends.add(one.thenComposeAsync(value -> last, SINGLE));
            ends.add(one.applyToEither(two, value -> step("stage", value)));
            ends.add(two.thenCompose(value -> CompletableFuture.supplyAsync(() -> step("stage", value)))
                    .whenCompleteAsync((value, thrown) -> leaf("stage")));
        });
        request("completer", () -> {
            one.complete(1);
            leaf("completer");
        });
        two.complete(2);
        SINGLE.submit(() -> last.complete(3));
        for (CompletableFuture<?> end : ends) end.get();
    }

    private static void threads() throws Exception {
        Thread thread = new Thread() {
            @Override
            public void run() {
                unchecked(() -> POOL.submit(() -> leaf("thread")).get());
                leaf("thread");
            }
        };
        request("thread", () -> POOL.submit(thread::start).get());
        thread.join();
    }

    private static long round() throws Exception {
        pools();
        shared();
        refused();
        timers(TIMER);
        // From JDK 25 on, a fork/join pool has timers too.
        Object forking = new ForkJoinPool(1);
        timers(forking instanceof ScheduledExecutorService ? (ScheduledExecutorService) forking : TIMER);
        forks();
        futures();
        threads();
        request("last", () -> {});
        return 0;
    }

    public static void main(String[] args) throws Exception {
        // So that workers are waiting in their loops when a trace begins.
        round();
        Driver.serve(Errands.class, Errands::round);
    }
}
