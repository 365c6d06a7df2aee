package values;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import work.Driver;

/** Passes values of every kind. A round's checksum is how often a tracer ran a {@link Nosy} method: 0. */
public final class Values {
    static int nosyCalls;
    static final Account SHARED = new Savings(7, "shared");

    /** Counts each call that a careless tracer would make. */
    static class Nosy {
        int mark = 1;

        @Override
        public String toString() {
            return "call " + nosyCalls++;
        }

        @Override
        public int hashCode() {
            return nosyCalls++;
        }

        @Override
        public boolean equals(Object other) {
            return nosyCalls++ < 0;
        }
    }

    static final class NosyList extends ArrayList<Object> {
        private static final long serialVersionUID = 1;

        @Override
        public int size() {
            return nosyCalls++;
        }

        @Override
        public Object get(int index) {
            return nosyCalls++;
        }
    }

    static final class NosyFailure extends RuntimeException {
        private static final long serialVersionUID = 1;

        NosyFailure(Throwable cause) {
            super("as made", cause);
        }

        @Override
        public String getMessage() {
            return "call " + nosyCalls++;
        }
    }

    static class Account {
        private final int id;
        Account next;

        Account(int id) {
            this.id = id;
        }
    }

    static final class Savings extends Account {
        private final String thread;
        private final long[] history = {10, 20, 30};

        Savings(int id, String thread) {
            super(id);
            this.thread = thread;
        }
    }

    static void show(Object value) {}

    static void primitives(boolean z, byte b, char c, short s, int i, long j, float f, double d) {}

    static Account inspect(Account account, List<Account> others) {
        account = account.next;
        return account;
    }

    static int triangle(int n) {
        int total = 0;
        for (int i = 1; i <= n; i++) {
            total += i;
        }
        String label = "sum";
        return total + label.length();
    }

    static void fail() {
        try {
            throw new NosyFailure(new IllegalStateException("the cause"));
        } catch (NosyFailure swallowed) {
            return;
        }
    }

    static Map<String, Integer> filled(Map<String, Integer> map) {
        map.put("a", 1);
        return map;
    }

    static long round() {
        List<Integer> two = Arrays.asList(1, 2);
        NosyList nosyList = new NosyList();
        nosyList.add("only");
        Object[] all = {
            null, "é\ud834\udd1e\n", 5L, 'c', true, 0.5f, TimeUnit.SECONDS, new byte[] {1, -1}, new int[12],
            new String[][] {{"a"}, null}, new Nosy(), new ArrayList<>(Arrays.asList(new Nosy(), "x", null)), nosyList,
            two, new LinkedList<>(two), new ArrayDeque<>(two), new HashSet<>(two), new TreeSet<>(two),
            new CopyOnWriteArrayList<>(two), Collections.unmodifiableList(new LinkedList<>(two)),
            filled(new HashMap<>()), filled(new LinkedHashMap<>()), filled(new TreeMap<>()),
            filled(new Hashtable<>()), filled(new ConcurrentHashMap<>()), new String(new char[5000]).replace('\0', 'x'),
        };
        for (Object value : all) {
            show(value);
        }
        primitives(true, (byte) -1, 'é', (short) -2, -3, Long.MIN_VALUE, 1.5f, -0.25);
        Account first = new Savings(1, "first");
        first.next = SHARED;
        inspect(first, Arrays.asList(new Account(2), SHARED));
        triangle(2);
        fail();
        return nosyCalls;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Values.class, Values::round);
    }
}
