package values;

import java.lang.reflect.InvocationTargetException;
import java.sql.SQLException;
import work.Driver;

/** Throws exceptions with no cause, with a deep one, with an old kind of one, and with a cycle. */
public final class Causes {
    private Causes() {}

    static void open(String pool, int attempt, Exception failure) throws Exception {
        throw failure;
    }

    static long round() {
        Exception root = new SQLException("Connection is not available");
        Exception egg = new RuntimeException("egg");
        egg.initCause(new Error("hen", egg));
        Exception[] failures = {
            new IllegalArgumentException("alone"),
            new IllegalStateException("Could not open", new RuntimeException("Unable to acquire", root)),
            new InvocationTargetException(new ClassNotFoundException("a.B", root)),
            egg,
        };
        long caught = 0;
        for (int i = 0; i < failures.length; i++) {
            try {
                open("main", i, failures[i]);
            } catch (Exception expected) {
                caught++;
            }
        }
        return caught;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Causes.class, Causes::round);
    }
}
