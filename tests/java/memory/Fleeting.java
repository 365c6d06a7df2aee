package memory;

import work.Driver;

/** Each round makes N small objects that escape, and soon die. */
public final class Fleeting {
    private static final Point[] RECENT = new Point[64];
    private static int points;

    /** Not final, so that counting has to rule out subclasses. */
    static class Point {
        final int x;

        Point(int x) {
            this.x = x;
        }
    }

    private Fleeting() {}

    static long round() {
        for (int i = 0; i < points; i++) {
            RECENT[i % RECENT.length] = new Point(i);
        }
        return RECENT[0].x;
    }

    public static void main(String[] args) throws Exception {
        points = Integer.parseInt(args[0]);
        Driver.serve(Fleeting.class, Fleeting::round);
    }
}
