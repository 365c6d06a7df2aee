package safety;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import work.Driver;

/**
 * A round overflows a thread's stack. On the way back each frame tries to load, link and call a
 * class in a new loader, until 3 have succeeded. Then it calls {@code recovered}.
 */
public final class Deep {
    private static final List<Object> NESTED = Arrays.asList("text", Collections.singletonMap(1, new int[3]));
    private static final Predicate<String> ANY = name -> true;
    private static int loaded;

    private Deep() {}

    static int load() {
        return new Own(null, "safety.Guests$Isolated", ANY).run();
    }

    static void dive(List<Object> passed) {
        try {
            dive(passed);
        } catch (StackOverflowError | IllegalStateException overflow) {
            loaded += load();
            if (loaded < 3) throw overflow;
        }
    }

    static void recovered() {}

    static void run() {
        dive(NESTED);
        recovered();
    }

    static long round() throws InterruptedException {
        loaded = 0;
        Thread thread = new Thread(null, Deep::run, "deep", 256 << 10);
        thread.start();
        thread.join();
        return loaded;
    }

    public static void main(String[] args) throws Exception {
        // What the JDK initialises on first use must not meet the overflow.
        load();
        Driver.serve(Deep.class, Deep::round);
    }
}
