package faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import work.Driver;

/**
 * A program with no framework: {@code Mill FAULT STATION [virtual]}. Its workers run jobs without end. A job passes three
 * stations, {@code sift} behind a proxy, {@code grind} behind a lambda and {@code pack} on a pool if it has the fault, and
 * one of them has the fault.
 */
public final class Mill {
    public interface Station {
        void pass(long job) throws Exception;
    }

    private static final Object HOPPER = new Object();

    private final String fault;
    private final String faulty;
    private final Station sieve = this::sift;
    private final Station proxy = (Station) Proxy.newProxyInstance(
            Mill.class.getClassLoader(), new Class<?>[] {Station.class}, (self, method, args) -> method.invoke(sieve, args));
    private final Station stone = job -> grind(job);
    private final ExecutorService packers = Executors.newFixedThreadPool(4);
    private final ServerSocket scales = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private volatile long flour;

    private Mill(String fault, String faulty) throws IOException {
        this.fault = fault;
        this.faulty = faulty;
    }

    void job(long job) throws Exception {
        proxy.pass(job);
        stone.pass(job);
        if (fault.equals("late")) Thread.sleep(12);
        if (faulty.equals("pack")) packers.submit(() -> pack(job)).get();
        else pack(job);
    }

    void sift(long job) throws Exception {
        work("sift", job);
    }

    void grind(long job) throws Exception {
        work("grind", job);
    }

    Void pack(long job) throws Exception {
        work("pack", job);
        return null;
    }

    private void work(String station, long job) throws Exception {
        if (!station.equals(faulty)) return;
        switch (fault) {
            case "sleep": case "late": cool(); break;
            case "lock": fill(); break;
            case "remote": for (int sack = 0; sack < 12; sack++) weigh(); break;
            case "rare": if (job % 20 == 0) clean(); else cool(); break;
            case "long": for (int sack = 0; sack < 500; sack++) cool(); break;
            case "loop": turn(); break;
            default: jam();
        }
    }

    void cool() throws InterruptedException {
        Thread.sleep(4);
    }

    void clean() throws InterruptedException {
        Thread.sleep(250);
    }

    void fill() throws InterruptedException {
        synchronized (HOPPER) {
            cool();
        }
    }

    void weigh() throws IOException {
        try (Socket socket = new Socket(scales.getInetAddress(), scales.getLocalPort())) {
            flour += socket.getInputStream().read();
        }
    }

    void turn() {
        long grain = flour;
        for (int notch = 0; notch < 100_000; notch++) grain = notch(grain);
        flour = grain;
    }

    /** Holds nearly all of the time, in calls of a few nanoseconds. */
    static long notch(long grain) {
        for (long tooth = grain & 3; tooth < 5; tooth++) grain = grain * 31 + tooth;
        return grain;
    }

    void jam() {
        new CompletableFuture<Void>().join();
    }

    private void answer() {
        while (true) {
            try (Socket socket = scales.accept()) {
                TimeUnit.MILLISECONDS.sleep(3);
                socket.getOutputStream().write(1);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private Void run() throws Exception {
        for (long job = 1; ; job++) {
            job(job);
            // A hot loop need not take a whole core to be found.
            if (fault.equals("loop") && job % 10 == 0) Thread.sleep(4);
        }
    }

    public static void main(String[] args) throws Exception {
        Mill mill = new Mill(args[0], args[1]);
        String pool = args.length > 2 ? "newVirtualThreadPerTaskExecutor" : "newCachedThreadPool";
        ExecutorService workers = (ExecutorService) Executors.class.getMethod(pool).invoke(null);
        for (int worker = args[0].matches("lock|long|late") ? 4 : 1; worker > 0; worker--) workers.submit(mill::run);
        new Thread(mill::answer, "scales").start();
        Driver.serve(Mill.class, () -> 0);
    }
}
