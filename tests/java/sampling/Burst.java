package sampling;

import java.util.concurrent.CountDownLatch;
import work.Driver;

/**
 * Odd rounds start a thread that spins in {@code spin}, and even rounds stop it. With the argument "virtual" that is a
 * virtual thread, which needs JDK 21.
 */
public final class Burst {
    private static volatile boolean busy;
    private static Thread spinner;

    private Burst() {}

    private static void spin(CountDownLatch started) {
        started.countDown();
        long turns = 0;
        while (busy) turns++;
    }

    private static long round(boolean virtual) throws Exception {
        busy = !busy;
        if (!busy) {
            spinner.join();
            return 0;
        }
        CountDownLatch started = new CountDownLatch(1);
        Runnable body = () -> spin(started);
        if (virtual) {
            spinner = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        } else {
            spinner = new Thread(body, "spinner");
            spinner.setDaemon(true);
            spinner.start();
        }
        started.await();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Burst.class, () -> round(args.length > 0));
    }
}
