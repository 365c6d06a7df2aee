package safety;

import work.Driver;

/**
 * Collects garbage while another thread is in a compiled loop of calls, then ends that loop. The checksum is the
 * number of calls, which is Integer.MAX_VALUE if the collection had to wait for the loop's own end.
 */
public final class Spinner extends Thread {
    private static final int SURELY_COMPILED = 3_000_000;

    private static volatile int calls;
    private static volatile boolean isDone;
    static int sum;

    static int step(int x) {
        return x * 31;
    }

    @Override
    public void run() {
        for (int i = 0; i < Integer.MAX_VALUE && !isDone; i++) {
            sum += step(i);
            calls = i + 1;
        }
    }

    static long round() throws InterruptedException {
        Spinner spinner = new Spinner();
        spinner.start();
        while (calls < SURELY_COMPILED) Thread.sleep(10);
        System.gc();
        isDone = true;
        spinner.join();
        return calls;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Spinner.class, Spinner::round);
    }
}
