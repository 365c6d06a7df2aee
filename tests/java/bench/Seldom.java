package bench;

import work.Driver;

/** {@code Seldom N}: a round calls step N times, and the first of those calls takes 2 ms. */
public final class Seldom {
    private static long calls;

    private Seldom() {}

    static long step(long x) throws InterruptedException {
        if (x == 0) Thread.sleep(2);
        long mixed = x * 0x9E3779B97F4A7C15L;
        return mixed ^ (mixed >>> 29);
    }

    static long round() throws InterruptedException {
        long sum = 0;
        for (long call = 0; call < calls; call++) sum += step(call);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        calls = Long.parseLong(args[0]);
        Driver.serve(Seldom.class, Seldom::round);
    }
}
