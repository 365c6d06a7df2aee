package values;

import work.Driver;

/** Passes strings that are longer than what is shown of them, and than what is ever copied. */
public final class Cut {
    static final class Query {
        final String sql;

        Query(String sql) {
            this.sql = sql;
        }
    }

    private Cut() {}

    static void run(String sql, Query query, Query other) {}

    static void huge(String text) {}

    static void emoji(String text) {}

    static void fail(String message) {
        throw new IllegalStateException(message);
    }

    static String sql(int length, String end) {
        return new String(new char[length - end.length()]).replace('\0', 'x') + end;
    }

    static long round() {
        String sql = sql(9000, " FOR UPDATE");
        run(sql, new Query(sql), new Query(sql(9000, " FOR SHARE")));
        huge(sql(3 << 20, "end"));
        emoji("\ud83d\ude00a\ud83d\ude00b");
        try {
            fail(sql);
        } catch (IllegalStateException expected) {
            return 0;
        }
        return 1;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Cut.class, Cut::round);
    }
}
