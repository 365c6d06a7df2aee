package fleet;

import work.Driver;

/** One of a fleet: {@code Service SCALE}. A round serves the sizes SCALE, 2 * SCALE, ... 1000 * SCALE. */
public final class Service {
    private Service() {}

    public static void main(String[] args) throws Exception {
        long scale = Long.parseLong(args[0]);
        Driver.serve(Service.class, () -> round(scale));
    }

    private static long round(long scale) {
        long total = 0;
        for (int request = 1; request <= 1000; request++) {
            total += serve(request * scale, request % 2 == 0 ? "plain" : "a\"} 1\n\\");
        }
        return total;
    }

    private static long serve(long size, String route) {
        return size + route.length();
    }
}
