package recorded;

import java.util.concurrent.locks.ReentrantLock;
import work.Driver;

/** A little of all that profilers see. A round burns CPU, makes garbage, waits for two locks and collects. */
public final class Mixed {
    static final class Gate {}

    static final Gate GATE = new Gate();
    static final ReentrantLock LOCK = new ReentrantLock();
    static volatile Object sink;

    static void burn() {
        long until = System.nanoTime() + 300_000_000;
        for (long mixed = 1; System.nanoTime() < until; sink = mixed) {
            for (int i = 0; i < 100_000; i++) mixed = mixed * 31 + (mixed >> 7);
        }
    }

    static void litter() {
        for (int i = 0; i < 20_000; i++) sink = new byte[4096];
    }

    static void pass() {
        synchronized (GATE) {
            sink = null;
        }
        LOCK.lock();
        LOCK.unlock();
    }

    static void holdUp(Thread waiter, Thread.State state) throws Exception {
        while (waiter.getState() != state) Thread.sleep(1);
        Thread.sleep(40);
    }

    static long round() throws Exception {
        burn();
        litter();
        Thread waiter = new Thread(Mixed::pass, "waiter");
        LOCK.lock();
        synchronized (GATE) {
            waiter.start();
            holdUp(waiter, Thread.State.BLOCKED);
        }
        holdUp(waiter, Thread.State.WAITING);
        LOCK.unlock();
        waiter.join();
        System.gc();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Mixed.class, Mixed::round);
    }
}
