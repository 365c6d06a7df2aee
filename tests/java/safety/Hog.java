package safety;

import work.Driver;

/** A round calls {@code before} 100 times, fills the heap to the last bytes, lets go, and calls {@code after}. */
public final class Hog {
    private static Object[] chain;

    private Hog() {}

    static void before() {}

    static void grow(int size) {
        Object[] link = new Object[size];
        link[0] = chain;
        chain = link;
    }

    static long after() {
        return 1;
    }

    static long round() {
        for (int i = 0; i < 100; i++) before();
        for (int size = 1 << 16; size > 0; ) {
            try {
                grow(size);
            } catch (OutOfMemoryError full) {
                size /= 16;
            }
        }
        chain = null;
        return after();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Hog.class, Hog::round);
    }
}
