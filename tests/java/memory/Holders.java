package memory;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import work.Driver;

/** Holds objects in several ways, of which only some are strong. */
public final class Holders {
    static final ThreadLocal<List<Cached>> CACHE = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> REFERENCES = new ArrayList<>();
    static final Registry REGISTRY = new Registry();
    static Item list;

    /** Its constants shift the numbers that the JVM gives an implementor's fields. */
    interface Constants {
        String FIRST = "first";
        String SECOND = "second";
    }

    static final class Handle extends WeakReference<Object> implements Constants {
        final Object strong;

        Handle(Object weak, Object strong) {
            super(weak);
            this.strong = strong;
        }
    }

    static final class Registry implements Constants {
        final Hashtable<String, Cached> table = new Hashtable<>();
    }

    static final class Item {
        final Item next;

        Item(Item next) {
            this.next = next;
        }
    }

    static final class Cached {
        int number;
    }

    static final class Faint {}

    static final class Beside {}

    private Holders() {}

    static void cache() {
        for (int i = 0; i < 12; i++) {
            Cached cached = new Cached();
            cached.number = i;
            CACHE.get().add(cached);
        }
    }

    static long round() {
        cache();
        REFERENCES.add(new SoftReference<>(new Faint()));
        REFERENCES.add(new WeakReference<>(new Faint()));
        REFERENCES.add(new PhantomReference<>(new Faint(), new ReferenceQueue<>()));
        REFERENCES.add(new Handle(new Faint(), new Beside()));
        for (int i = 0; i < 5000; i++) {
            list = new Item(list);
        }
        return 0;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 329; i++) {
            REGISTRY.table.put("key " + i, new Cached());
        }
        Driver.serve(Holders.class, Holders::round);
    }
}
