package sampling;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;
import work.Driver;

/**
 * In a round, each thread named "got-..." waits at least 20 ms for a lock that main holds, and gets it. Each thread
 * named "not-..." does something similar that is no such wait. The checksum is the number of threads.
 */
public final class Locks {
    private interface Step {
        void run() throws InterruptedException;
    }

    private static final Step NOTHING = () -> {};
    private static long threads;

    private Locks() {}

    /** Runs {@code waiter} until it waits, then {@code release}, and waits for its end. */
    private static void meet(String name, Step waiter, Step release) throws InterruptedException {
        Thread thread = new Thread(() -> {
            try {
                waiter.run();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }, name);
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
        Thread.sleep(20);
        if (name.equals("not-interrupted")) thread.interrupt();
        release.run();
        while (thread.isAlive()) Thread.sleep(1);
        threads++;
    }

    private static void contend(String name, Lock held, Step waiter) throws InterruptedException {
        held.lock();
        meet(name, waiter, held::unlock);
    }

    private static long round() throws InterruptedException {
        threads = 0;
        Lock plain = new ReentrantLock();
        contend("got-plain", plain, plain::lock);
        Lock fair = new ReentrantLock(true);
        contend("got-interruptibly", fair, fair::lockInterruptibly);
        Lock timed = new ReentrantLock();
        contend("got-in-time", timed, () -> timed.tryLock(1, TimeUnit.HOURS));
        ReentrantReadWriteLock written = new ReentrantReadWriteLock();
        contend("got-read", written.writeLock(), written.readLock()::lock);
        ReentrantReadWriteLock read = new ReentrantReadWriteLock();
        contend("got-write", read.readLock(), read.writeLock()::lock);
        StampedLock stamped = new StampedLock();
        contend("got-stamp", stamped.asWriteLock(), stamped::readLock);

        Lock kept = new ReentrantLock();
        kept.lock();
        meet("not-in-time", () -> kept.tryLock(5, TimeUnit.MILLISECONDS), NOTHING);
        meet("not-interrupted", kept::lockInterruptibly, NOTHING);
        meet("not-contended", new ReentrantLock()::lock, NOTHING);
        CountDownLatch latch = new CountDownLatch(1);
        meet("not-a-latch", latch::await, latch::countDown);
        Semaphore semaphore = new Semaphore(0);
        meet("not-a-semaphore", semaphore::acquire, semaphore::release);
        Lock free = new ReentrantLock();
        Condition never = free.newCondition();
        meet("not-a-condition", () -> {
            free.lock();
            never.await(5, TimeUnit.MILLISECONDS);
        }, NOTHING);
        return threads;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Locks.class, Locks::round);
    }
}
