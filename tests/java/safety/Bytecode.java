package safety;

import work.Driver;

/** Methods that are easy to weave wrongly. A round calls each case once, and {@code locked} 50,000 times. */
public final class Bytecode {
    private static final Object LOCK = new Object();

    private Bytecode() {}

    static class Base {
        Base(int size) {
            if (size < 0) throw new IllegalArgumentException("in super");
        }
    }

    static final class Derived extends Base {
        Derived(int size) {
            super(check(size));
        }
    }

    static int check(int size) {
        if (size == 0) throw new IllegalStateException("before super");
        return size;
    }

    static int construct(int size) {
        try {
            return new Derived(size).toString().isEmpty() ? 0 : 1;
        } catch (RuntimeException e) {
            return after(e.getMessage());
        }
    }

    static int after(String message) {
        return message.hashCode();
    }

    static Number either(int left) {
        while (left > 1) left -= 2;
        Number either;
        if (left == 0) {
            either = Long.valueOf(7);
        } else {
            either = Float.valueOf(8);
        }
        return either;
    }

    static int handled(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException swallowed) {
            return -1;
        }
    }

    static int locked(int x) {
        synchronized (LOCK) {
            if (x % 2 == 0) return x;
        }
        return 1;
    }

    static long round() {
        long sum = construct(0) + 31L * construct(-1) + either(9).intValue() + handled("x");
        for (int i = 0; i < 50_000; i++) sum += locked(i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Bytecode.class, Bytecode::round);
    }
}
