package chaos;

import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import work.Driver;

/**
 * Busy threads, pools, futures, exceptions, locks, short-lived threads and short-lived classes, all
 * checking themselves. A round replaces some long-lived threads, collects garbage, waits until every
 * loop has gone on, and gives the number of wrong answers so far. The argument is each loop's rest, in ms.
 */
public class Busy {
    static final int N = 32;
    static final long[] WANT = new long[N];
    static final List<AtomicLong> TURNS = new ArrayList<>();
    static final AtomicLong WRONG = new AtomicLong();
    static final List<Thread> IDLERS = new ArrayList<>();
    static final int GUESTS_BETWEEN_COLLECTIONS = 20;
    static final AtomicLong GUESTS = new AtomicLong();
    static int rest;
    static final Object MON = new Object();
    static final ReentrantLock RL = new ReentrantLock();
    static long a, b, c, d;
    static final AtomicReferenceArray<Order> KEEP = new AtomicReferenceArray<>(4096);

    static class Bad extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int v;

        Bad(int v) {
            super("bad " + v);
            this.v = v;
        }
    }

    static class Node {
        final long v;
        final Node next;

        Node(long v, Node n) {
            this.v = v;
            next = n;
        }
    }

    static class Order {
        final int id;
        final String name;
        final List<Node> items = new ArrayList<>();
        final Map<String, Integer> tags = new HashMap<>();
        final byte[] pad = new byte[100];

        Order(int id) {
            if (id % 97 == 96) throw new Bad(id);
            this.id = id;
            name = "o" + id;
        }
    }

    interface Shape {
        double area();
    }

    static class Sq implements Shape {
        double s;

        Sq(double s) {
            this.s = s;
        }

        public double area() {
            return s * s;
        }
    }

    static class Ci implements Shape {
        double r;

        Ci(double r) {
            this.r = r;
        }

        public double area() {
            return 3 * r * r;
        }
    }

    static long fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static long mix(long x, int y, double z, String s) {
        return x * 31 + y + (long) z + s.hashCode();
    }

    static int risky(int i) {
        if (i % 7 == 0) throw new Bad(i);
        if (i % 11 == 0) return 1 / (i - i);
        return i;
    }

    static long guarded(int i) {
        try {
            try {
                return risky(i);
            } finally {
                i++;
            }
        } catch (Bad e) {
            return -e.v;
        } catch (ArithmeticException e) {
            return i;
        }
    }

    static Order build(int i) {
        Order o = new Order(i);
        Node n = null;
        for (int k = 0; k < 5; k++) {
            n = new Node(i + k, n);
            o.items.add(n);
            o.tags.put("k" + k, k + i);
        }
        return o;
    }

    static long total(Order o) {
        long t = 0;
        for (Node n : o.items) t += n.v;
        return t + o.tags.values().stream().mapToLong(x -> x * 2L).sum();
    }

    static void locks(boolean y) {
        synchronized (MON) {
            a++;
            fib(5);
            b++;
            if (a != b) wrong("monitor");
        }
        RL.lock();
        try {
            c++;
            if (y) Thread.yield();
            d++;
            if (c != d) wrong("lock");
        } finally {
            RL.unlock();
        }
    }

    static long task(int s, boolean y) {
        long h = s + fib(10);
        for (int i = 0; i < 20; i++) {
            int k = s * 20 + i;
            h = mix(h, k, (k % 2 == 0 ? new Sq(k) : new Ci(k)).area(), "s" + k) + guarded(k);
            try {
                Order o = build(k);
                h += total(o);
                if (i == 3) KEEP.set(ThreadLocalRandom.current().nextInt(4096), o);
            } catch (Bad e) {
                h ^= e.v;
            }
            long[][] m = new long[3][4];
            m[1][2] = h;
            h = m[1][2] + m.length;
        }
        locks(y);
        if (y) nap(1);
        return h;
    }

    static void nap(long ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            wrong("interrupted");
        }
    }

    static void wrong(String s) {
        WRONG.incrementAndGet();
        System.err.println("WRONG " + s + " on " + Thread.currentThread());
    }

    static void check(boolean y) {
        int s = ThreadLocalRandom.current().nextInt(N);
        long g = task(s, y);
        if (g != WANT[s]) wrong("seed " + s + " got " + g);
    }

    interface Job {
        void run() throws Exception;
    }

    /** Loaded again and again, each time by a loader that is then dropped. */
    public static class Guest implements LongUnaryOperator {
        @Override
        public long applyAsLong(long n) {
            if (n > 0) return n + applyAsLong(n - 1);
            LockSupport.parkNanos(1_000_000);
            return 0;
        }
    }

    static class Host extends ClassLoader {
        LongUnaryOperator guest(byte[] code) throws Exception {
            Class<?> type = defineClass("chaos.Busy$Guest", code, 0, code.length);
            return (LongUnaryOperator) type.getConstructor().newInstance();
        }
    }

    static void loop(String name, Job job) {
        AtomicLong turns = new AtomicLong();
        TURNS.add(turns);
        Runnable forever =
                () -> {
                    for (; ; ) {
                        try {
                            job.run();
                        } catch (Throwable t) {
                            wrong("threw " + t);
                            t.printStackTrace();
                        }
                        turns.incrementAndGet();
                        nap(rest);
                    }
                };
        new Thread(forever, name).start();
    }

    static void fanOut(ExecutorService executor, boolean yields) throws Exception {
        List<Future<?>> jobs = new ArrayList<>();
        for (int i = 0; i < 8; i++) jobs.add(executor.submit(() -> check(yields)));
        for (Future<?> job : jobs) job.get();
    }

    static long square(int n) {
        return n * n;
    }

    /** Hands work off in every way, and abandons some. */
    static void request(ExecutorService pool, ScheduledExecutorService timer) throws Exception {
        int s = ThreadLocalRandom.current().nextInt(N);
        Future<Long> staged = CompletableFuture.supplyAsync(() -> task(s, false), pool)
                .thenCombineAsync(CompletableFuture.supplyAsync(() -> square(7)), Long::sum, pool);
        Future<Long> delayed = timer.schedule(() -> square(6), 1, TimeUnit.MILLISECONDS);
        timer.schedule(() -> wrong("a cancelled job ran"), 1, TimeUnit.DAYS).cancel(false);
        new CompletableFuture<Long>().thenRun(() -> wrong("a dropped stage ran"));
        long split = IntStream.range(0, 8).parallel().mapToLong(Busy::square).sum();
        if (staged.get() != WANT[s] + 49 || delayed.get() != 36 || split != 140) wrong("request " + s);
    }

    static long round() throws Exception {
        // HotSpot lets go of a disposed JVMTI environment at the next safepoint.
        System.gc();
        GUESTS.set(0);
        for (Thread idler : IDLERS) {
            idler.interrupt();
            idler.join();
        }
        IDLERS.clear();
        for (int i = 0; i < 10; i++) {
            IDLERS.add(new Thread(() -> {
                while (!Thread.interrupted()) LockSupport.park();
            }));
            IDLERS.get(i).start();
        }
        long[] before = TURNS.stream().mapToLong(AtomicLong::get).toArray();
        for (int i = 0; i < before.length; i++) {
            while (TURNS.get(i).get() == before[i]) nap(1);
        }
        return WRONG.get();
    }

    public static void main(String[] args) throws Exception {
        rest = Integer.parseInt(args[0]);
        for (int i = 0; i < N; i++) WANT[i] = task(i, false);
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> wrong("uncaught " + e));
        for (int i = 0; i < 3; i++) {
            loop("busy" + i, () -> {
                for (int k = 0; k < 8; k++) check(false);
            });
        }
        ExecutorService pool = Executors.newFixedThreadPool(4);
        loop("pool", () -> fanOut(pool, false));
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1);
        timer.setRemoveOnCancelPolicy(true);
        loop("requests", () -> request(pool, timer));
        loop("short", () -> {
            Thread[] threads = new Thread[2];
            Arrays.setAll(threads, i -> new Thread(() -> check(false)));
            for (Thread thread : threads) thread.start();
            for (Thread thread : threads) thread.join();
        });
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream file = Busy.class.getResourceAsStream("Busy$Guest.class")) {
            for (int next; (next = file.read()) >= 0; ) code.write(next);
        }
        loop("guests", () -> {
            if (GUESTS.incrementAndGet() > GUESTS_BETWEEN_COLLECTIONS) return;
            if (new Host().guest(code.toByteArray()).applyAsLong(4) != 10) wrong("guest");
        });
        for (java.lang.reflect.Method factory : Executors.class.getMethods()) {
            if (!factory.getName().equals("newVirtualThreadPerTaskExecutor")) continue;
            ExecutorService virtual = (ExecutorService) factory.invoke(null);
            loop("virtual", () -> fanOut(virtual, true));
        }
        Driver.serve(Busy.class, Busy::round);
    }
}
