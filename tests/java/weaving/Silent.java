package weaving;

/** A helper that accepts every kind of argument and does nothing. */
public final class Silent {
    private Silent() {}

    public static long enter(int site, Object receiver, long[] numbers, Object[] objects) {
        return site;
    }

    public static void leave(long token, int line, long number, Object object, Object[] objects) {}

    public static void pass(int site, long token, Object top) {}

    public static void pass(int site, long token, long top) {}

    public static void read(long[] numbers, Object[] objects) {}
}
