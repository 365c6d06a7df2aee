package bench;

import work.Driver;

/**
 * {@code Split S}: a round does the same arithmetic twice, once in one call and once in many calls
 * of S steps each. It then tells, on standard error, the second half's share of the time in percent
 * and one of its calls' nanoseconds.
 */
public final class Split {
    private static final int STEPS_IN_A_HALF = 6_000_000;
    private static int stepsInACall;

    private Split() {}

    static long oneCall(long x) {
        for (int step = 0; step < STEPS_IN_A_HALF; step++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        return x;
    }

    static long tiny(long x) {
        for (int step = 0; step < stepsInACall; step++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        return x;
    }

    static long manyCalls(long x) {
        for (int call = 0; call < STEPS_IN_A_HALF / stepsInACall; call++) x = tiny(x);
        return x;
    }

    static long round() {
        long start = System.nanoTime();
        long x = oneCall(1);
        long middle = System.nanoTime();
        x = manyCalls(x);
        double many = System.nanoTime() - middle;
        System.err.println("split " + 100 * many / (many + middle - start) + " " + many * stepsInACall / STEPS_IN_A_HALF);
        return x;
    }

    public static void main(String[] args) throws Exception {
        stepsInACall = Integer.parseInt(args[0]);
        Driver.serve(Split.class, Split::round);
    }
}
