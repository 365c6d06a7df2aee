package safety;

import java.util.concurrent.Semaphore;
import work.Driver;

/** A thread is in {@code forever} from the start. A round wakes it from one {@code nap}, and waits for the next. */
public final class Sleeper {
    private static final Semaphore ASLEEP = new Semaphore(0);
    private static final Semaphore ALARM = new Semaphore(0);

    private Sleeper() {}

    static void nap() {
        ASLEEP.release();
        ALARM.acquireUninterruptibly();
    }

    static void forever() {
        while (true) nap();
    }

    public static void main(String[] args) throws Exception {
        new Thread(Sleeper::forever).start();
        ASLEEP.acquire();
        Driver.serve(Sleeper.class, () -> {
            ALARM.release();
            ASLEEP.acquire();
            return 0;
        });
    }
}
