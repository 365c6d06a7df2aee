package memory;

import java.util.HashMap;
import java.util.Map;
import work.Driver;

/** Small objects that keep large ones alive, in a cache that lies several maps deep. */
public final class Quotes {
    static final Map<String, Region> REGIONS = new HashMap<>();
    /** Every quote refers to it, but it would stay without them. */
    static final byte[] CALENDAR = new byte[1 << 20];

    static Tick[] ticks;

    static final class Region {
        final Map<String, Cache> caches = new HashMap<>();
    }

    static final class Cache {
        final Map<Integer, Quote> quotes = new HashMap<>();
    }

    static final class Quote {
        final byte[] own = new byte[10_000 - 16];
        final byte[] calendar = CALENDAR;
        final Leg leg = new Leg();
        /** Only the quotes hold it, though no one of them does so alone. */
        final byte[] shared;

        Quote(byte[] shared) {
            this.shared = shared;
        }
    }

    static final class Leg {
        final byte[] terms = new byte[1000 - 16];
    }

    /** There are more of these than of anything else, but they keep nothing alive. */
    static final class Tick {}

    private Quotes() {}

    static long round() {
        byte[] shared = new byte[500_000 - 16];
        Cache cache = REGIONS.get("east").caches.get("prices");
        for (int i = 0; i < 100; i++) cache.quotes.put(i, new Quote(shared));
        ticks = new Tick[5000];
        for (int i = 0; i < ticks.length; i++) ticks[i] = new Tick();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        REGIONS.put("east", new Region());
        REGIONS.get("east").caches.put("prices", new Cache());
        Driver.serve(Quotes.class, Quotes::round);
    }
}
