package bench;

import java.util.Random;
import work.Driver;

/**
 * {@code Split K S}: a round does the same work twice, once in one call and once in many calls of S
 * steps each. It then tells, on standard error, the second half's share of the time in percent and
 * one of its calls' nanoseconds. The kind K decides how much of a probe can run beside the work:
 * "branches" mispredict, "products" each wait for the last, and "pointers" miss the first cache.
 */
public final class Split {
    private static final int STEPS_IN_A_HALF = 3_000_000;
    /** One cycle through all places, in random order. */
    private static final int[] NEXT = new int[1 << 16];

    private static String kind;
    private static int stepsInACall;

    private Split() {}

    static long steps(long x, int steps) {
        if (kind == "products") {
            for (int step = 0; step < steps; step++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L;
        } else if (kind == "pointers") {
            for (int step = 0; step < steps; step++) x = NEXT[(int) x & NEXT.length - 1];
        } else {
            // No predictor can learn so long a sequence, so the split is the same in every round.
            for (int step = 0; step < steps; step++) {
                x = x * 0x9E3779B97F4A7C15L + 1;
                if (NEXT[(int) (x >>> 54)] % 2 == 0) NEXT[NEXT.length - 1] ^= step / (steps + 1);
            }
        }
        return x;
    }

    static long oneCall(long x) {
        return steps(x, STEPS_IN_A_HALF);
    }

    static long manyCalls(long x) {
        for (int call = STEPS_IN_A_HALF / stepsInACall; call > 0; call--) x = steps(x, stepsInACall);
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
        kind = args[0].intern();
        stepsInACall = Integer.parseInt(args[1]);
        Random random = new Random(1);
        for (int at = 1; at < NEXT.length; at++) {
            int other = random.nextInt(at);
            NEXT[at] = NEXT[other];
            NEXT[other] = at;
        }
        Driver.serve(Split.class, Split::round);
    }
}
