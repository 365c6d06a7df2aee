package values;

import work.Driver;

/** A round passes each of its strings, and null, through {@code echo} 20,000 times. */
public final class Texts {
    private static final String LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789";

    private Texts() {}

    static String echo(String text) {
        return text;
    }

    static long round() {
        long same = 0;
        for (int length = 0; length <= LETTERS.length(); length++) {
            String start = LETTERS.substring(0, length);
            // ASCII, Latin-1 and neither.
            for (String text : new String[] {start, start + '\u00e9', '\u03a9' + start, null}) {
                for (int call = 0; call < 20_000; call++) same += echo(text) == text ? 1 : 0;
            }
        }
        return same;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Texts.class, Texts::round);
    }
}
