package bench;

import work.Driver;

/** {@code Yields21 N}: in a round, a virtual thread yields N times. */
public final class Yields21 {
    private Yields21() {}

    public static void main(String[] args) throws Exception {
        int times = Integer.parseInt(args[0]);
        Runnable yielding = () -> {
            for (int i = 0; i < times; i++) Thread.yield();
        };
        Driver.serve(Yields21.class, () -> {
            Thread.startVirtualThread(yielding).join();
            return 0;
        });
    }
}
