package jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import work.Driver;

/**
 * Pools of two connections or workers, of which one is taken for good before "ready". The only round starves each
 * pool, and leaves it empty. The thread "stuck" waits all along, for a connection of a fourth pool.
 */
public final class Starved {
    static final int HELD_MILLIS = 100;
    static final int PATIENCE_MILLIS = 1000;
    static final List<DataSource> POOLS = new ArrayList<>();
    static final List<Connection> LEAKED = new ArrayList<>();
    static final CompletableFuture<Void> NEVER = new CompletableFuture<>();
    static final Semaphore BEGUN = new Semaphore(0);
    static final ThreadPoolExecutor JOBS = workers("jobs-", 2);

    static ThreadPoolExecutor workers(String name, int size) {
        AtomicInteger made = new AtomicInteger();
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                size, size, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(5), job -> new Thread(job, name + made.incrementAndGet())) {
            @Override
            protected void beforeExecute(Thread thread, Runnable job) {
                super.beforeExecute(thread, job);
            }
        };
        pool.prestartAllCoreThreads();
        return pool;
    }

    static Thread start(String name, Callable<?> body) {
        Thread thread = new Thread(new java.util.concurrent.FutureTask<>(body), name);
        thread.start();
        return thread;
    }

    static void awaitParked(Thread thread) throws InterruptedException {
        while (thread.getState() == Thread.State.RUNNABLE || thread.getState() == Thread.State.BLOCKED) Thread.sleep(2);
    }

    static void forever() {
        BEGUN.release();
        NEVER.join();
    }

    static Object holdEarly(DataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            forever();
            return connection;
        }
    }

    static Object borrow(DataSource pool) throws SQLException {
        pool.getConnection().close();
        return pool;
    }

    static Object queueUp(DataSource pool) throws SQLException {
        pool.getConnection().close();
        return pool;
    }

    static void timeOut(DataSource pool) {
        try {
            pool.getConnection();
            throw new AssertionError("the pool should be empty");
        } catch (SQLException expected) {
            return;
        }
    }

    /** Another thread gives its connection back, twice. */
    static void hog(DataSource pool) throws Exception {
        Connection connection = pool.getConnection();
        timeOut(pool);
        Thread waiter = start("waiter", () -> queueUp(pool));
        awaitParked(waiter);
        Thread.sleep(HELD_MILLIS);
        start("closer", () -> {
            connection.close();
            connection.close();
            return null;
        }).join();
        waiter.join();
    }

    static void leak(DataSource pool) throws SQLException {
        LEAKED.add(pool.getConnection());
    }

    static void block(Semaphore release) {
        JOBS.execute(() -> {
            BEGUN.release();
            release.acquireUninterruptibly();
        });
        BEGUN.acquireUninterruptibly();
    }

    /** One job, five times; the sixth does not fit. */
    static void flood(CountDownLatch done) {
        Runnable job = done::countDown;
        try {
            while (true) JOBS.execute(job);
        } catch (RejectedExecutionException full) {
            return;
        }
    }

    /** Jobs that leave their queues and never run. */
    static void abandon() throws InterruptedException {
        Runnable job = () -> {};
        JOBS.execute(job);
        JOBS.remove(job);
        ThreadPoolExecutor doomed = workers("doomed-", 1);
        doomed.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardOldestPolicy());
        doomed.submit(() -> {
            BEGUN.release();
            return NEVER.get();
        });
        BEGUN.acquire();
        for (int n = 0; n < 7; n++) doomed.execute(job);
        doomed.shutdownNow();
        doomed.awaitTermination(1, TimeUnit.HOURS);
    }

    static void leave() {
        for (int n = 0; n < 2; n++) JOBS.execute(() -> {});
    }

    static long round() throws Exception {
        List<Thread> users = new ArrayList<>();
        for (DataSource pool : POOLS) {
            users.add(start("user", () -> {
                for (int n = 0; n < 10; n++) borrow(pool);
                hog(pool);
                leak(pool);
                return null;
            }));
        }
        Semaphore release = new Semaphore(0);
        CountDownLatch done = new CountDownLatch(5);
        block(release);
        flood(done);
        Thread.sleep(HELD_MILLIS);
        release.release();
        done.await();
        block(release);
        abandon();
        leave();
        Executors.newScheduledThreadPool(1).schedule(() -> {}, 1, TimeUnit.MILLISECONDS).get();
        for (Thread user : users) user.join();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        for (String kind : Pools.KINDS) {
            DataSource pool = Pools.open(kind, "jdbc:h2:mem:", 2, PATIENCE_MILLIS);
            POOLS.add(pool);
            start("early-" + kind, () -> holdEarly(pool));
            BEGUN.acquire();
            borrow(pool);
        }
        JOBS.execute(Starved::forever);
        BEGUN.acquire();
        DataSource empty = Pools.open("hikari-empty", "jdbc:h2:mem:", 1, 3_600_000);
        leak(empty);
        awaitParked(start("stuck", () -> borrow(empty)));
        Driver.serve(Starved.class, Starved::round);
    }
}
