package safety;

import work.Driver;

/**
 * Collects garbage while another thread is in a compiled loop of calls, then ends that loop. The checksum is the
 * number of calls, which reaches MOST only if the collection had to wait for the loop's own end.
 */
public final class Spinner extends Thread {
    private static final int MOST = 1_000_000_000;
    private static final int WARM_UP = 5_000_000;

    private static volatile int calls;
    private static volatile boolean isDone;
    static int sum;

    static int step(int x) {
        return x * 31;
    }

    static void spin(int steps) {
        for (int i = 0; i < steps; i++) {
            sum += step(i);
            calls++;
            if (isDone) return;
        }
    }

    /** Short loops come first, since a loop that is compiled while it runs keeps its poll anyway. */
    @Override
    public void run() {
        while (calls < WARM_UP) spin(100);
        spin(MOST - calls);
    }

    static long round() throws InterruptedException {
        Spinner spinner = new Spinner();
        spinner.start();
        while (calls <= WARM_UP) Thread.sleep(10);
        System.gc();
        isDone = true;
        spinner.join();
        return calls;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Spinner.class, Spinner::round);
    }
}
