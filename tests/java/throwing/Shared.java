package throwing;

import java.io.Closeable;
import work.Driver;

/** Throws one object many times, by many ways. Only {@code Library} is never traced. */
public final class Shared {
    static final IllegalStateException ONE = new IllegalStateException("shared");
    static final int TIMES = 100;
    static int[] none;
    static int steps;

    static void raise() {
        throw ONE;
    }

    static void climb(int levels) {
        try {
            if (levels == 0) raise();
            else climb(levels - 1);
        } finally {
            Library.swallow(() -> {
                throw new UnsupportedOperationException();
            });
        }
    }

    static void afterSwallowing() {
        Library.swallow(Shared::raise);
        Library.raise();
    }

    static void rethrow() {
        try {
            raise();
        } catch (IllegalStateException e) {
            throw e;
        }
    }

    static int midLine(boolean first) {
        return (first
                        ? steps
                        : -steps)
                / Library.zero();
    }

    static int implicit() {
        return none.length;
    }

    static void withResources(Closeable failing) throws Exception {
        try (Closeable quiet = () -> steps++;
                Closeable second = failing) {
            if (quiet != second) raise();
        }
    }

    static void byHand(Closeable resource) throws Exception {
        try {
            raise();
        } catch (Throwable first) {
            try {
                resource.close();
            } catch (Throwable second) {
                first.addSuppressed(second);
            }
            throw first;
        }
    }

    static long round() {
        for (int i = 0; i < TIMES; i++) {
            Library.swallow(Shared::raise);
            Library.swallow(() -> climb(2));
            Library.swallow(Shared::afterSwallowing);
            Library.swallow(Shared::rethrow);
            Library.swallow(() -> midLine(true));
            Library.swallow(() -> withResources(Library::fail));
            Library.swallow(() -> byHand(Library::fail));
        }
        for (int i = 0; i < 200 * TIMES; i++) Library.swallow(Shared::implicit);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Shared.class, Shared::round);
    }
}
