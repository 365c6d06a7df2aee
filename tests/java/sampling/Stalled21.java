package sampling;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import work.Driver;

/**
 * {@code Stalled21 N}: a service on virtual threads that is stuck. A round starts N requests that wait for a connection,
 * on their own and by two kinds of executor; one that waits for a lock of the main thread; and three that wait in a
 * synchronized method, a synchronized block and a class's initialiser. It ends once all of them wait.
 */
public final class Stalled21 {
    private static final Semaphore CONNECTIONS = new Semaphore(0);
    private static final ReentrantLock LEDGER = new ReentrantLock();
    private static final Queue<Thread> ARRIVED = new ConcurrentLinkedQueue<>();

    private Stalled21() {}

    private static void borrow() {
        ARRIVED.add(Thread.currentThread());
        CONNECTIONS.acquireUninterruptibly();
    }

    private static void request() {
        borrow();
    }

    private static void audit() {
        ARRIVED.add(Thread.currentThread());
        LEDGER.lock();
    }

    private static synchronized void inMethod() {
        afterBlock();
    }

    private static void afterBlock() {
        synchronized (LEDGER) {
            CONNECTIONS.availablePermits();
        }
        borrow();
    }

    private static void inBlock() {
        synchronized (ARRIVED) {
            borrow();
        }
    }

    private static long round(int requests) throws Exception {
        LEDGER.lock();
        List<ExecutorService> executors = new ArrayList<>();
        executors.add(Executors.newVirtualThreadPerTaskExecutor());
        executors.add(Executors.newCachedThreadPool(Thread.ofVirtual().factory()));
        for (int count = 0; count < requests; count++) {
            if (count < 2) executors.get(count).execute(Stalled21::request);
            else Thread.startVirtualThread(Stalled21::request);
        }
        Thread.ofVirtual().name("audit").start(Stalled21::audit);
        Thread.ofVirtual().name("in-method").start(Stalled21::inMethod);
        Thread.ofVirtual().name("in-block").start(Stalled21::inBlock);
        Thread.ofVirtual().name("in-initialiser").start(() -> new Settings());
        while (ARRIVED.size() < requests + 4) Thread.sleep(1);
        for (Thread thread : ARRIVED) {
            while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        return 0;
    }

    private static final class Settings {
        static {
            borrow();
        }
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "4");
        Driver.serve(Driver.class, () -> round(Integer.parseInt(args[0])));
    }
}
