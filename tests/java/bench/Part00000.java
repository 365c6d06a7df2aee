package bench;

import java.util.function.LongUnaryOperator;

/** The class that {@link Many} copies. Only applyAsLong runs; the rest give it a usual size. */
public final class Part00000 implements LongUnaryOperator {
    private long total;
    private String label = "part";

    @Override
    public long applyAsLong(long x) {
        return x * 31 + 7;
    }

    public long total() {
        return total;
    }

    public String label() {
        return label;
    }

    public void rename(String name) {
        if (name == null || name.isEmpty()) throw new IllegalArgumentException("no name");
        label = name.trim();
    }

    public synchronized void add(long[] amounts) {
        for (long amount : amounts) {
            if (amount > 0) total += amount;
        }
    }

    public long parse(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            return total;
        }
    }

    @Override
    public String toString() {
        return label + ": " + total;
    }
}
