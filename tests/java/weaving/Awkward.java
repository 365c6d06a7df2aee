package weaving;

/** Methods that are easy to weave wrongly. The tests name some of this file's line numbers. */
public final class Awkward {
    private Awkward() {}

    static class Base {
        Base(int size) {
            if (size < 0) {
                throw new IllegalArgumentException("negative");
            }
        }
    }

    static final class Derived extends Base {
        Derived(String size) {
            super(size.isEmpty() ? new Object().hashCode() : Integer.parseInt(size));
            size = null;
        }
    }

    public static Object construct() {
        return new Derived("1") != null;
    }

    public static Object argumentThrows() {
        return new Derived("x");
    }

    public static Object superThrows() {
        return new Derived("-1");
    }

    static Number countDown(int left, long wide, float real) {
        while (left > 0) {
            left--;
        }
        Number either = wide > 0 ? (Number) Long.valueOf(wide) : (Number) Float.valueOf(real);
        return either;
    }

    public static Object loopToStart() {
        return countDown(2, 7, 1f);
    }

    static int handled(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException swallowed) {
            return text.charAt(1);
        } finally {
            System.out.println("cleanup");
        }
    }

    public static Object ownHandlers() {
        return handled("x");
    }

    public static Object probeFailsInFinally() {
        Log.failAt = "finally";
        return handled("x");
    }

    static int locked(Object lock, String text) {
        synchronized (lock) {
            return Integer.parseInt(text);
        }
    }

    public static Object throwsWhileLocked() {
        return locked("lock", "x");
    }

    public static Object lines() {
        int count = 1;
        String name = "one";
        count += name.length();
        return count;
    }

    public static Object allocations() {
        Object[] made = {new StringBuilder(), new long[3][5], new byte[1], new int[2][]};
        return made.length;
    }
}
