package values;

import java.lang.Character.UnicodeScript;
import java.time.DayOfWeek;
import java.util.*;
import java.util.concurrent.*;
import work.Driver;

/** Passes each of the JDK's collections and views along with what its own methods say of it. */
public final class Views {
    static final List<Object> COLLECTIONS = new ArrayList<>();
    private static final List<Map<Object, Object>> MAPS = new ArrayList<>();
    private static final int LARGE = 40_000;

    static final class Own extends AbstractList<Integer> {
        @Override
        public Integer get(int index) {
            return index;
        }

        @Override
        public int size() {
            return 7;
        }
    }

    private Views() {}

    static void sized(Object collection, int size) {}

    static void indexed(Object collection, int index, Object element) {}

    static void keyed(Object map, Object key, Object value) {}

    static void small(Object map, Object key, Object value) {}

    static void opaque(Object list, Object map, Object key) {}

    static void addViews(Map<?, ?> map) {
        COLLECTIONS.addAll(Arrays.asList(map, map.keySet(), map.values(), map.entrySet()));
    }

    private static <M extends Map<Object, Object>> M fill(M map, int size, boolean byName) {
        for (int i = 0; i < size; i++) {
            map.put(byName ? ("k\u00e9y " + i).intern() : (Object) (7L * i - 100), "value " + i);
        }
        return map;
    }

    private static void addMaps() {
        for (boolean byName : new boolean[] {true, false}) {
            MAPS.add(fill(new HashMap<>(), LARGE, byName));
            MAPS.add(fill(new LinkedHashMap<>(), LARGE, byName));
            MAPS.add(fill(new Hashtable<>(), LARGE, byName));
            MAPS.add(fill(new TreeMap<>(), LARGE, byName));
            MAPS.add(Collections.unmodifiableMap(fill(new ConcurrentHashMap<>(), LARGE, byName)));
            MAPS.add(fill(new ConcurrentSkipListMap<>(), 50, byName));
        }
        MAPS.add(fill(new Properties(), 50, true));
        Map<Object, Object> byDay = new HashMap<>();
        Map<DayOfWeek, Object> days = new EnumMap<>(DayOfWeek.class);
        for (DayOfWeek day : EnumSet.range(DayOfWeek.TUESDAY, DayOfWeek.FRIDAY)) {
            byDay.put(day, day.ordinal());
            days.put(day, day == DayOfWeek.FRIDAY ? null : day.ordinal());
        }
        MAPS.addAll(Arrays.asList(byDay, Collections.unmodifiableMap(days)));
        TreeMap<Object, Object> tree = fill(new TreeMap<>(), 30, false);
        Arrays.<Map<?, ?>>asList(
                        fill(new HashMap<>(), 12, true), fill(new LinkedHashMap<>(), 13, true),
                        fill(new Hashtable<>(), 14, true), fill(new Properties(), 15, true),
                        fill(new ConcurrentHashMap<>(), 16, true), fill(new WeakHashMap<>(), 17, true),
                        fill(new IdentityHashMap<>(), 18, true), fill(new ConcurrentSkipListMap<>(), 19, true),
                        Collections.synchronizedMap(tree), days, Collections.singletonMap(1, 2), tree,
                        tree.headMap(-30L), tree.tailMap(-30L, false), tree.subMap(-80L, true, 5L, true))
                .forEach(Views::addViews);
        COLLECTIONS.add(fill(new WeakHashMap<>(), 0, true));
    }

    private static void addCollections() {
        List<Integer> numbers = new ArrayList<>();
        for (int i = 0; i < 30; i++) numbers.add(3 * i);
        List<Integer> array = Arrays.asList(numbers.toArray(new Integer[0]));
        for (List<Integer> list : Arrays.asList(numbers, array, new LinkedList<>(numbers),
                new Vector<>(numbers), new CopyOnWriteArrayList<>(numbers), Collections.unmodifiableList(numbers),
                Collections.checkedList(numbers, Integer.class), Collections.nCopies(30, 4))) {
            COLLECTIONS.addAll(Arrays.asList(list, list.subList(5, 25), list.subList(5, 25).subList(2, 9)));
        }
        for (Queue<Integer> queue : Arrays.<Queue<Integer>>asList(new ArrayDeque<>(), new ArrayBlockingQueue<>(32),
                new LinkedBlockingQueue<>(), new LinkedBlockingDeque<>(), new ConcurrentLinkedQueue<>(),
                new PriorityBlockingQueue<>(), Collections.asLifoQueue(new ArrayDeque<>()))) {
            queue.addAll(numbers);
            for (int i = 0; i < 10; i++) queue.add(queue.remove() + 100);
            COLLECTIONS.add(queue);
        }
        COLLECTIONS.addAll(Arrays.asList(EnumSet.of(DayOfWeek.MONDAY, DayOfWeek.SUNDAY),
                EnumSet.complementOf(EnumSet.of(UnicodeScript.COMMON)), EnumSet.noneOf(DayOfWeek.class),
                new TreeSet<>(numbers).headSet(20), new ConcurrentSkipListSet<>(numbers), new SynchronousQueue<>()));
    }

    /** Prints how often it called `sized`, `indexed` and `keyed`. */
    static long round() {
        int[] calls = new int[3];
        for (Object it : COLLECTIONS) {
            sized(it, it instanceof Map ? ((Map<?, ?>) it).size() : ((Collection<?>) it).size());
            calls[0]++;
            Object[] elements = it instanceof Map ? new Object[0] : ((Collection<?>) it).toArray();
            // A Hashtable and an IdentityHashMap go through their tables in an order of their own.
            boolean isOrdered = it instanceof List || it instanceof Queue || it instanceof EnumSet
                    || it instanceof SortedSet || it.getClass().getName().contains("Linked");
            for (int i = 0; isOrdered && i < elements.length && !(elements[i] instanceof Map.Entry); i++) {
                indexed(it, i % 2 == 0 ? i : i - elements.length, elements[i]);
                calls[1]++;
            }
        }
        for (Map<Object, Object> map : MAPS) {
            List<Object> keys = new ArrayList<>(map.keySet());
            Object first = keys.get(0);
            keys.add(first instanceof String ? "none" : first instanceof Long ? 1L : DayOfWeek.SUNDAY);
            for (int i = keys.size() - 1; i >= 0; i -= keys.size() > 100 ? 997 : 1) {
                Object key = keys.get(i) instanceof String ? new String((String) keys.get(i)) : keys.get(i);
                keyed(map, key, map.get(key));
                calls[2]++;
            }
        }
        small(fill(new HashMap<>(), 3000, true), 2999, "value 2999");
        opaque(new Own(), Collections.singletonMap(Arrays.asList(1), 2), Arrays.asList(1));
        System.err.println("calls " + calls[0] + " " + calls[1] + " " + calls[2]);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        addMaps();
        addCollections();
        Driver.serve(Views.class, Views::round);
    }
}
