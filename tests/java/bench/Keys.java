package bench;

import work.Driver;

/** {@code Keys N K}: a round calls visit N times, with the strings "key-0" to "key-(K-1)" in turn. */
public final class Keys {
    private static long calls;
    private static String[] keys;

    private Keys() {}

    static int visit(String key) {
        return key.length();
    }

    static long round() {
        long sum = 0;
        int next = 0;
        for (long call = 0; call < calls; call++) {
            sum += visit(keys[next]);
            next = next + 1 == keys.length ? 0 : next + 1;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        calls = Long.parseLong(args[0]);
        keys = new String[Integer.parseInt(args[1])];
        for (int key = 0; key < keys.length; key++) keys[key] = "key-" + key;
        Driver.serve(Keys.class, Keys::round);
    }
}
