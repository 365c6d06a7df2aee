package java.lang.invoke;

/**
 * What woven code calls. Every loader and module can see its package, which also has the
 * JVM's shortest way into native code.
 *
 * <p>Woven code names a trace and one of its sites with three 16-bit constants, which the JIT folds.
 * A handle, for the agent, packs the trace (24 bits), the site's number (22) and the thread's slot
 * (18). A token, which a traced frame keeps, has the frame's depth in place of the site, and is 0
 * if the frame is not traced. Nothing here calls Java code or throws, and only {@link #learn} allocates.
 *
 * <p>C2 inlines the public methods. The agent keeps C1 from doing so, and for that makes this a
 * class of Java 5.
 */
public final class JscriptHelper {
    private static final StandInUnsafe MEMORY = StandInUnsafe.getUnsafe();
    private static final long TID = fieldOffset(Thread.class, "tid");

    private static final long FIRST_BUS = layout(0);
    private static final long TRACE_SLOTS = layout(1);
    private static final long BUS_BYTES = layout(2);
    private static final long DIRECTORY = layout(3);
    private static final long DIRECTORY_ENTRIES = layout(4);
    private static final long RANGES = layout(5);
    private static final long USDT_SEMAPHORES = layout(6);
    private static final long AWAITED = layout(7);
    private static final long MAKERS = layout(8);
    private static final long SITE_COUNTERS = layout(9);
    private static final long SITE_COUNTER_ENTRIES = layout(10);
    private static final long STRIPES = layout(11);
    private static final long CENSUS = layout(12);
    private static final long SHUT_OUT = layout(13);
    private static final long SITES = layout(14);

    private static final int SLOT_SHIFT = 7;
    private static final long SLOT_MASK = (1 << 18) - 1;
    private static final long GATE = 8;
    private static final long DELEGATE = 16;
    private static final long BEHIND = 32;
    private static final long COUNTERS = 48;

    // The shapes of site that have instances of their own. The JIT folds the choice.
    private static final int TREE = 1;
    private static final int HISTOGRAM = 2;
    private static final int STREAM = 3;

    // The instances of the agent's fast path, in its order.
    private static final int ENTER = 0;
    private static final int ENTER_TREE = 1;
    private static final int EXIT = 2;
    private static final int EXIT_TREE = 3;
    private static final int START_STREAM = 4;
    private static final int STOP = 5;
    private static final int STOP_HISTOGRAM = 6;
    private static final int STOP_STREAM = 7;
    private static final int STOP_MONOTONIC = 8;
    private static final int STOP_MONOTONIC_HISTOGRAM = 9;
    private static final int CYCLES = 10;
    private static final int ECHO = CYCLES + 1;
    private static final long GAVE_UP = 2;

    /** By instance: what leads to it without JNI. Null if this JVM has no such thing. */
    @StandInStable
    private static final Object[] LEAVES = leaves();

    /** The JIT does not fold a stable null. */
    private static final boolean HAS_LEAVES = LEAVES != null;

    // The parts of a guard's choice.
    private static final long CASE = 0x7f;
    private static final long MUST_LEAVE = 0x80;
    /** A gate with none of the bits that a thread can set. */
    private static final int SHUT = 1 << 30;

    /** The gate bit of a task that a budget passes over, and the gate of a method that may begin one. */
    private static final int PASSED = 1 << 14;
    private static final int UNLESS_PASSED = -1;

    /** In place of a gate, a site or a kind of work. */
    private static final int NONE = -1;

    // What a frame signals.
    private static final int RETURN = 0;
    private static final int HANDLER = 1;
    private static final int FAST_RETURN = 3;
    private static final int TREE_RETURN = 4;

    private static final long VALUE = fieldOffset(String.class, "value");
    /** -1 on JDK 8, whose strings hold chars. */
    private static final long CODER = fieldOffset(String.class, "coder");
    private static final long FIRST_BYTE = firstByteOffset();
    private static final int SHORT_TEXT = 32;

    /** For each trace slot, probes that had no stack to run on. A plain store is all that is left then. */
    private static final int[] MISSED = new int[(int) TRACE_SLOTS];

    // What a field holds, in the low bits of its place, and in a handle's shape. 0 is left to the agent.
    private static final int BOOLEAN = 1;
    private static final int INT = 2;
    private static final int STRING = 4;
    private static final int OBJECT = 5;
    private static final int SHAPE_SHIFT = 37;

    private static final int FIELD_BITS = 5;
    private static final int FIELD_MASK = (1 << FIELD_BITS) - 1;
    /** A field that is met in more classes than this is left to the agent in the others. */
    private static final int MOST_OWNERS = 8;
    /** For each trace slot and each field's number, a list of where the field lies in each class. */
    private static final JscriptHelper[] FIELDS = new JscriptHelper[(int) TRACE_SLOTS << FIELD_BITS];

    // An entry of such a list. The JVM is given no second class.
    private final Class<?> owner;
    private final long place;
    private final JscriptHelper next;

    static {
        if (TID < 0) throw new LinkageError("Thread has no field tid");
        // Linking a native method runs Java code, which must not happen inside a probe.
        claim(0, 0);
        entered(0);
        enteredWithOne(0, 0, null);
        enteredWith(0, 0, 0, 0, 0, null, null, null, null);
        enteredWithText(0, 0, 0, 0, 0, 0, null);
        exited(0);
        exitedWithText(0, 0, 0, 0, 0, 0, null);
        exitedWith(0, 0, 0, 0, 0, null, null, null, null);
        unwound(0, 0, 0, 0, 0, null, null, null, null);
        for (int instance = ENTER; instance < CYCLES; instance++) callByJni(instance, 0, 0, 0);
        readCycles();
        callBlocking(0, 0, CYCLES);
        caught(0);
        located(0, 0, null);
        System.nanoTime();
        checkDelegation(0);
        chosen(0, null);
        left(0, 0);
        allocated(0, null, 0);
        carried(0, 0, System.identityHashCode(null), 0, 0, null, null);
        reached(0, 0, 0, 0, 0, 0, null, null, null, null);
    }

    private JscriptHelper(Class<?> owner, long place, JscriptHelper next) {
        this.owner = owner;
        this.place = place;
        this.next = next;
    }

    /** Adds one to a counter, if the gate is open. */
    @StandInInline
    public static void count(int high, int middle, int gate, int counter) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate);
            if (slot != 0) {
                long address = bus(trace) + slot + COUNTERS + 8L * counter;
                MEMORY.putLong(null, address, MEMORY.getLong(null, address) + 1);
            }
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    @StandInInline
    public static long enter(int high, int middle, int low, int gate) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            int slot = (int) passGate(trace, gate, site(middle, low), ownSlotOrClaim(trace));
            if (slot == 0) return 0;
            if (shape(middle) == 0) return entered(handle(trace, middle, low, slot));
            return begin(shape(middle) == TREE ? ENTER_TREE : ENTER, trace, middle, low, slot);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** For at most one primitive and one object. Unless range is -1, the primitive must lie in it. */
    @StandInInline
    public static long enter(int high, int middle, int low, int gate, int range, long a, Object p) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            if (isOutside(trace, range, a)) return 0;
            long slot = openSlot(trace, gate, site(middle, low));
            return slot == 0 ? 0 : enteredWithOne(handle(trace, middle, low, slot), a, p);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    @StandInInline
    public static long enter(
            int high, int middle, int low, int gate,
            long a, long b, long c, long d, Object p, Object q, Object r, Object s) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate, site(middle, low));
            return slot == 0 ? 0 : enteredWith(handle(trace, middle, low, slot), a, b, c, d, p, q, r, s);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** For one string. A short one's bytes go along, which spares the agent two calls back. */
    @StandInInline
    public static long enter(int high, int middle, int low, int gate, Object text) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate, site(middle, low));
            return slot == 0 ? 0 : passText(handle(trace, middle, low, slot), false, shortBytes(text), text);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** For one object, of which only what lies behind a chain of fields is read. */
    @StandInInline
    public static long enter(int high, int middle, int low, int gate, int range, int chain, Object root) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate, site(middle, low));
            return slot == 0 ? 0 : follow(handle(trace, middle, low, slot), false, range, chain, root);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** For a method that only fires USDT probes. The read is volatile so that no loop hoists it. */
    @StandInInline
    public static long enterIfWatched(int high, int middle, int low, int gate) {
        try {
            return MEMORY.getIntVolatile(null, USDT_SEMAPHORES) == 0 ? 0 : enter(high, middle, low, gate);
        } catch (StackOverflowError e) {
            MISSED[(int) (middle >>> 8 & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** For more than four primitives or four objects. */
    public static long enter(int high, int middle, int low, int gate, long[] longs, Object[] objects) {
        return enter(high, middle, low, gate, 0, 0, 0, 0, longs, objects, null, null);
    }

    /** The token's frame returns, begins a handler or is unwound, and passes no values. */
    @StandInInline
    public static void signal(long token, int slotAndWhat) {
        int what = slotAndWhat & 0xff;
        try {
            if (token == 0) return;
            if (what == TREE_RETURN) end(EXIT_TREE, token, bus(slotAndWhat >>> 8), 0);
            else if (what == FAST_RETURN) end(EXIT, token, bus(slotAndWhat >>> 8), 0);
            else if (what == RETURN) exited(token);
            else if (what == HANDLER) caught(token);
            else unwound(token, 0, 0, 0, 0, null, null, null, null);
        } catch (StackOverflowError e) {
            // A later exit finds what is left over on the stack, and counts it as lost.
        }
    }

    /** The same for an exception, which the frame gets back and so need not keep. */
    @StandInInline
    public static Throwable signal(Throwable thrown, long token, int slotAndWhat) {
        signal(token, slotAndWhat);
        return thrown;
    }

    @StandInInline
    public static void exit(
            long token, long a, long b, long c, long d, Object p, Object q, Object r, Object s) {
        try {
            if (token != 0) exitedWith(token, a, b, c, d, p, q, r, s);
        } catch (StackOverflowError e) {
            // As above.
        }
    }

    @StandInInline
    public static void exit(long token, Object text) {
        try {
            if (token != 0) passText(token, true, shortBytes(text), text);
        } catch (StackOverflowError e) {
            // As above.
        }
    }

    @StandInInline
    public static void exit(long token, int chain, Object root) {
        try {
            if (token != 0) follow(token, true, NONE, chain, root);
        } catch (StackOverflowError e) {
            // As above.
        }
    }

    public static void exit(long token, long[] longs, Object[] objects) {
        exit(token, 0, 0, 0, 0, longs, objects, null, null);
    }

    public static void unwind(
            long token, long a, long b, long c, long d, Object p, Object q, Object r, Object s) {
        try {
            if (token != 0) unwound(token, a, b, c, d, p, q, r, s);
        } catch (StackOverflowError e) {
            // As above.
        }
    }

    public static void unwind(long token, Object exception) {
        try {
            if (token != 0) unwound(token, 0, 0, 0, 0, exception, null, null, null);
        } catch (StackOverflowError e) {
            // As above.
        }
    }

    public static void unwind(long token, long[] longs, Object[] objects) {
        unwind(token, 0, 0, 0, 0, longs, objects, null, null);
    }

    /** For a call that is timed without a frame. Its token tells when it began, on the thread's own clock. */
    @StandInInline
    public static long start(int high, int middle, int low, int gate) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate, site(middle, low));
            if (slot == 0) return 0;
            if (shape(middle) == STREAM) return begin(START_STREAM, trace, middle, low, slot);
            return cycles() - MEMORY.getLong(null, bus(trace) + slot + BEHIND) | 1;
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    @StandInInline
    public static void stop(long token, int high, int middle, int low) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = token == 0 ? 0 : openSlot(trace, 0);
            if (slot == 0) return;
            int instance = shape(middle) == HISTOGRAM ? STOP_HISTOGRAM : shape(middle) == STREAM ? STOP_STREAM : STOP;
            end(instance, handle(trace, middle, low, slot), bus(trace), token);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    /** As {@link #start}, where the cycle counter cannot be trusted. */
    @StandInInline
    public static long startMonotonic(int high, int middle, int low, int gate) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate, site(middle, low));
            return slot == 0 ? 0 : System.nanoTime() - MEMORY.getLong(null, bus(trace) + slot + BEHIND) | 1;
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    @StandInInline
    public static void stopMonotonic(long token, int high, int middle, int low) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = token == 0 ? 0 : openSlot(trace, 0);
            int instance = shape(middle) == HISTOGRAM ? STOP_MONOTONIC_HISTOGRAM : STOP_MONOTONIC;
            if (slot != 0) end(instance, handle(trace, middle, low, slot), bus(trace), token);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    /** Notes which constructor the token's frame is about to call; 0 once that has returned. */
    @StandInInline
    public static void delegate(long token, int high, int low) {
        try {
            if (token == 0) return;
            long trace = token >>> 40;
            long slot = bus(trace) + ((token & SLOT_MASK) << SLOT_SHIFT);
            if ((MEMORY.getLong(null, slot) & 0xffffff) == trace) {
                MEMORY.putLong(null, slot + DELEGATE, (high & 0xffffL) << 16 | low & 0xffffL);
            }
        } catch (StackOverflowError e) {
            // The constructor's call will overflow too.
        }
    }

    /** A place inside a method: a line or a handler. */
    @StandInInline
    public static void reach(
            int high, int middle, int low, int gate, int line,
            long a, long b, long c, long d, Object p, Object q, Object r, Object s) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, gate);
            if (slot != 0) reached(handle(trace, middle, low, slot), line, a, b, c, d, p, q, r, s);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    public static void reach(
            int high, int middle, int low, int gate, int line, long[] longs, Object[] objects) {
        reach(high, middle, low, gate, line, 0, 0, 0, 0, longs, objects, null, null);
    }

    /** Asks a guard which of its method's cases this call is; 0 for none. The agent counts on this frame. */
    @StandInNoInline
    public static long choose(int high, int middle, int low, Object receiver) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, 0);
            return slot == 0 ? 0 : chosen(handle(trace, middle, low, slot), receiver);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** The gate for the probes of one case. */
    @StandInInline
    public static int inCase(long choice, int which, int gate) {
        return (choice & CASE) == which ? gate : SHUT;
    }

    /** The call that got this choice ends. */
    @StandInInline
    public static void leave(long choice, int high, int middle, int low) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = (choice & MUST_LEAVE) == 0 ? 0 : openSlot(trace, 0);
            if (slot != 0) left(handle(trace, middle, low, slot), choice);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    /** A place where work changes threads. It matters if the gate is open, or if some work of that kind waits. */
    @StandInInline
    public static long carry(
            int high, int middle, int row, int gate, int kind, long result, Object job, Object pool, Object value) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            boolean isAwaited = kind != NONE && MEMORY.getLong(null, bus(trace) + AWAITED + 128L * kind) != 0;
            if (!isAwaited && gate == NONE) return 0;
            long slot = openSlot(trace, isAwaited ? 0 : gate);
            if (slot == 0) return 0;
            long handle = handle(trace, 0, 0, slot);
            return carried(handle, row, System.identityHashCode(job), System.identityHashCode(pool), result, job, value);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
            return 0;
        }
    }

    /** A later place in the same call, if the agent asked for it with a token. */
    @StandInInline
    public static void carryOn(long token, int row, long result, Object job, Object pool, Object value) {
        try {
            if (token != 0) carried(token, row, System.identityHashCode(job), 0, result, job, value);
        } catch (StackOverflowError e) {
            // The exit of an outer call or job ends this one too.
        }
    }

    /** Counts a new object, unless it is of a subclass of `own`. A null `own` spares the test. */
    @StandInInline
    public static void countMade(int high, int middle, int gate, int counter, Object object, Object own) {
        try {
            if (own == null || object.getClass() == own) count(high, middle, gate, counter);
        } catch (StackOverflowError e) {
            MISSED[(int) (middle >>> 8 & TRACE_SLOTS - 1)]++;
        }
    }

    /** Leaves this site's number, plus one, for the constructor that is called next. */
    @StandInInline
    public static void making(int high, int middle, int low) {
        try {
            swapMaker(high, middle, site(middle, low) + 1);
        } catch (StackOverflowError e) {
            // The constructor then looks at the stack.
        }
    }

    /** A constructor takes what was left as it begins, and puts it back for its `this(...)`. */
    @StandInInline
    public static long swapMaker(int high, int middle, long maker) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            long slot = openSlot(trace, 0);
            if (slot == 0) return 0;
            long address = bus(trace) + MAKERS + slot / 2;
            long left = MEMORY.getLong(null, address);
            MEMORY.putLong(null, address, maker);
            return left;
        } catch (StackOverflowError e) {
            return 0;
        }
    }

    /** Reports a new object, on the same condition as {@link #countMade}. */
    @StandInInline
    public static void made(int high, int middle, int low, int gate, long maker, Object object, Object own) {
        long trace = (high & 0xffffL) << 8 | (middle & 0xff00L) >>> 8;
        try {
            if (own != null && object.getClass() != own) return;
            long slot = openSlot(trace, gate);
            if (slot == 0 || countAtSite(trace, site(middle, low), maker, slot)) return;
            allocated(handle(trace, middle, low, slot), object, maker);
        } catch (StackOverflowError e) {
            MISSED[(int) (trace & TRACE_SLOTS - 1)]++;
        }
    }

    /** False if the agent has given this site and maker no counter, or if another thread was quicker. */
    @StandInInline
    private static boolean countAtSite(long trace, long site, long maker, long slot) {
        long tag = bus(trace) + SITE_COUNTERS + 8 * (maker + 61 * site & SITE_COUNTER_ENTRIES - 1);
        if (MEMORY.getLong(null, tag) != (maker << 23 | site + 1)) return false;
        long counter = tag + 8 * SITE_COUNTER_ENTRIES * (1 + (slot >>> SLOT_SHIFT & STRIPES - 1));
        long count = MEMORY.getLong(null, counter);
        return MEMORY.compareAndSetLong(null, counter, count, count + 1);
    }

    @StandInInline
    private static boolean isOutside(long trace, int range, long value) {
        if (range < 0) return false;
        long bounds = bus(trace) + RANGES + 16L * range;
        long above = value - MEMORY.getLong(null, bounds);
        return above + Long.MIN_VALUE > MEMORY.getLong(null, bounds + 8) + Long.MIN_VALUE;
    }

    /** Passes the agent the chain's end, unless it is an integer outside the range. The handle says what it is. */
    @StandInNoInline
    private static long follow(long handle, boolean exits, int range, int chain, Object root) {
        Object end = root;
        int kind = OBJECT;
        for (int fields = chain; fields != 0 && end != null; fields >>>= FIELD_BITS) {
            long place = place(handle, fields & FIELD_MASK, end), offset = place >>> 3;
            kind = (int) place & 7;
            if (kind >= STRING) {
                end = MEMORY.getReference(end, offset);
            } else if (kind == 0 || fields > FIELD_MASK) {
                return pass(handle, exits, 0, root);
            } else {
                long value = kind == BOOLEAN
                        ? MEMORY.getBoolean(end, offset) ? 1 : 0
                        : kind == INT ? MEMORY.getInt(end, offset) : MEMORY.getLong(end, offset);
                if (kind != BOOLEAN && isOutside(handle >>> 40, range, value)) return 0;
                return pass(handle | (long) kind << SHAPE_SHIFT, exits, value, null);
            }
        }
        byte[] bytes = shortBytes(end);
        return passText(handle | (long) (bytes == null ? kind : STRING) << SHAPE_SHIFT, exits, bytes, end);
    }

    /** With no bytes, only the object goes. */
    @StandInInline
    private static long passText(long handle, boolean exits, byte[] bytes, Object text) {
        if (bytes == null) return pass(handle, exits, 0, text);
        long a = word(bytes, 0), b = word(bytes, 8), c = word(bytes, 16), d = word(bytes, 24);
        if (!exits) return enteredWithText(handle, bytes.length, a, b, c, d, text);
        exitedWithText(handle, bytes.length, a, b, c, d, text);
        return 0;
    }

    @StandInInline
    private static long pass(long handle, boolean exits, long value, Object object) {
        if (!exits) return enteredWithOne(handle, value, object);
        exitedWith(handle, value, 0, 0, 0, object, null, null, null);
        return 0;
    }

    /** An entry never changes, so its offset is right for its class whichever trace has left it. */
    @StandInInline
    private static long place(long handle, int field, Object object) {
        int list = (int) (handle >>> 40 & TRACE_SLOTS - 1) << FIELD_BITS | field;
        JscriptHelper first = FIELDS[list];
        return first != null && first.owner == object.getClass() ? first.place : learn(handle, list, object);
    }

    @StandInNoInline
    private static long learn(long handle, int list, Object object) {
        int owners = 0;
        for (JscriptHelper known = FIELDS[list]; known != null; known = known.next, owners++) {
            if (known.owner == object.getClass()) return known.place;
        }
        if (owners >= MOST_OWNERS) return 0;
        long place = located(handle, (list & FIELD_MASK) - 1, object);
        try {
            if (place != 0) FIELDS[list] = new JscriptHelper(object.getClass(), place, FIELDS[list]);
        } catch (OutOfMemoryError e) {
            // The next call asks again.
        }
        return place;
    }

    private static void forget(int slot) {
        for (int field = 0; field <= FIELD_MASK; field++) FIELDS[slot << FIELD_BITS | field] = null;
    }

    @StandInInline
    private static long cycles() {
        return !HAS_LEAVES ? readCycles() : StandInHandle.linkToNative(LEAVES[CYCLES]);
    }

    @StandInInline
    private static long begin(int instance, long trace, int middle, int low, long slot) {
        long handle = handle(trace, middle, low, slot);
        if (!HAS_LEAVES) return callByJni(instance, handle, bus(trace), 0);
        long token = StandInHandle.linkToNative(handle, bus(trace), 0, LEAVES[instance]);
        return token == GAVE_UP ? beginBlocking(instance, trace, middle, low) : token;
    }

    /** Finds the slot again, so that the traced frame need not keep it. */
    @StandInNoInline
    private static long beginBlocking(int instance, long trace, int middle, int low) {
        long slot = openSlot(trace, 0);
        return slot == 0 ? 0 : callBlocking(handle(trace, middle, low, slot), 0, instance);
    }

    @StandInInline
    private static void end(int instance, long handle, long bus, long token) {
        if (!HAS_LEAVES) callByJni(instance, handle, bus, token);
        else callLeafAndPoll(instance, handle, bus, token, LEAVES[instance]);
    }

    @StandInInline
    private static long callByJni(int instance, long handle, long bus, long token) {
        if (instance == ENTER_TREE) return enteredTree(handle, bus, token);
        if (instance == EXIT_TREE) return exitedTree(handle, bus, token);
        if (instance == ENTER) return enteredAny(handle, bus, token);
        if (instance == EXIT) return exitedAny(handle, bus, token);
        if (instance == START_STREAM) return startedStream(handle, bus, token);
        if (instance == STOP_STREAM) return stoppedStream(handle, bus, token);
        if (instance == STOP_MONOTONIC) return stoppedMonotonic(handle, bus, token);
        if (instance == STOP_MONOTONIC_HISTOGRAM) return stoppedMonotonicHistogram(handle, bus, token);
        return instance == STOP_HISTOGRAM ? stoppedHistogram(handle, bus, token) : stoppedAny(handle, bus, token);
    }

    /**
     * The JIT trusts whatever a loop calls to poll for safepoints. A leaf does not, so every call that began with one
     * ends here: a method polls as it returns.
     */
    @StandInNoInline
    private static void callLeafAndPoll(int instance, long handle, long bus, long token, Object leaf) {
        if (StandInHandle.linkToNative(handle, bus, token, leaf) == GAVE_UP) callBlocking(handle, token, instance);
    }

    /** The offset of this thread's slot; 0 if the trace is not live or none of the gate's bits is set. */
    @StandInInline
    private static long openSlot(long trace, int gate) {
        return openSlot(trace, gate, NONE);
    }

    /** The same for a method's entry, which a census counts under its site if the gate is shut. */
    @StandInInline
    private static long openSlot(long trace, int gate, int site) {
        long bus = bus(trace);
        long tid = MEMORY.getLong(Thread.currentThread(), TID);
        long slot = MEMORY.getLong(null, bus + DIRECTORY + 8 * (tid & DIRECTORY_ENTRIES - 1));
        if (MEMORY.getLong(null, bus + slot) != (tid << 24 | trace)) slot = claimSlot(trace);
        return passGate(trace, gate, site, slot);
    }

    /**
     * As {@link #openSlot} with no gate. Its one branch tests the slot itself, so C2 needs no second value to leave
     * compiled code there, and the frame of a small recursive method stays small. A count cannot afford the arithmetic.
     */
    @StandInInline
    private static int ownSlotOrClaim(long trace) {
        long tid = MEMORY.getLong(Thread.currentThread(), TID);
        long listed = MEMORY.getLong(null, bus(trace) + DIRECTORY + 8 * (tid & DIRECTORY_ENTRIES - 1));
        long differs = MEMORY.getLong(null, bus(trace) + listed) ^ (tid << 24 | trace);
        int slot = (int) (listed & ~((differs | -differs) >> 63));
        return slot != 0 ? slot : (int) claimSlot(trace);
    }

    @StandInInline
    private static long passGate(long trace, int gate, int site, long slot) {
        if (gate == 0) return slot;
        long census = site == NONE ? 0 : MEMORY.getLong(null, bus(trace) + CENSUS);
        if ((opening(trace, gate, slot) | census) == 0) return 0;
        return (doubt(trace, gate, slot) | census) == 0 ? slot : checkedSlot(trace, gate, site, slot);
    }

    /** 0 if the gate is shut. */
    @StandInInline
    private static long opening(long trace, int gate, long slot) {
        long bits = MEMORY.getLong(null, bus(trace) + slot + GATE);
        return gate == UNLESS_PASSED ? ~bits & PASSED : bits & gate;
    }

    /** Not 0 while a constructor is calling another: it may have ended unseen, and left the gate open. */
    @StandInInline
    private static long doubt(long trace, int gate, long slot) {
        return gate == UNLESS_PASSED ? 0 : MEMORY.getLong(null, bus(trace) + slot + DELEGATE);
    }

    @StandInNoInline
    private static long checkedSlot(long trace, int gate, int site, long slot) {
        if (opening(trace, gate, slot) != 0) {
            if (doubt(trace, gate, slot) != 0) checkDelegation(handle(trace, 0, 0, slot));
            return opening(trace, gate, slot) == 0 ? 0 : slot;
        }
        // Code of an earlier trace has no slot.
        if (slot != 0) {
            long count = bus(trace) + SHUT_OUT + 8 * (site & SITES - 1);
            MEMORY.putLong(null, count, MEMORY.getLong(null, count) + 1);
        }
        return 0;
    }

    /** Reads the thread's id again, since each value that a rare path needs takes room in the traced frame. */
    @StandInNoInline
    private static long claimSlot(long trace) {
        return claim(trace, MEMORY.getLong(Thread.currentThread(), TID));
    }

    @StandInInline
    private static long bus(long trace) {
        return FIRST_BUS + (trace & TRACE_SLOTS - 1) * BUS_BYTES;
    }

    @StandInInline
    private static long handle(long trace, int middle, int low, long slot) {
        return trace << 40 | (middle & 0x3fL) << 34 | (low & 0xffffL) << 18 | slot >>> SLOT_SHIFT;
    }

    @StandInInline
    private static int site(int middle, int low) {
        return (middle & 0x3f) << 16 | low & 0xffff;
    }

    @StandInInline
    private static int shape(int middle) {
        return middle >>> 3 & 7;
    }

    /** The bytes of a short Latin-1 string, or else null. */
    @StandInInline
    private static byte[] shortBytes(Object text) {
        if (CODER < 0 || !(text instanceof String) || MEMORY.getByte(text, CODER) != 0) return null;
        byte[] bytes = (byte[]) MEMORY.getReference(text, VALUE);
        return bytes != null && bytes.length <= SHORT_TEXT ? bytes : null;
    }

    /** Eight bytes from `at`, or else the last eight, which in a tiny array begin in its header. */
    @StandInInline
    private static long word(byte[] bytes, int at) {
        int beyond = bytes.length - 8 - at;
        return MEMORY.getLong(bytes, FIRST_BYTE + at + (beyond & beyond >> 31));
    }

    private static Object[] leaves() {
        if (leafAddress(CYCLES) == 0) return null;
        try {
            Class<?> type = Class.forName("jdk.internal.foreign.abi.NativeEntryPoint");
            long address = MEMORY.objectFieldOffset(type.getDeclaredField("downcallStubAddress"));
            Object[] leaves = new Object[ECHO + 1];
            for (int instance = 0; instance < leaves.length; instance++) {
                leaves[instance] = MEMORY.allocateInstance(type);
                MEMORY.putLong(leaves[instance], address, leafAddress(instance));
            }
            // Linking needs room in the code cache, so it may fail, and must do so here.
            long a = 0x9e3779b97f4a7c15L, b = 0xc2b2ae3d27d4eb4fL, c = 0x165667b19e3779f9L;
            long echo = StandInHandle.linkToNative(a, b, c, leaves[ECHO]);
            long before = readCycles(), reading = StandInHandle.linkToNative(leaves[CYCLES]);
            boolean argumentsArrive = echo == (a ^ Long.rotateLeft(b, 21) ^ Long.rotateLeft(c, 42));
            return argumentsArrive && before <= reading && reading <= readCycles() ? leaves : null;
        } catch (ReflectiveOperationException | LinkageError | VirtualMachineError e) {
            return null;
        }
    }

    /** Found by looking, since the JDKs' own ways to ask differ in their types. */
    private static long firstByteOffset() {
        byte[] marked = new byte[64];
        for (int at = 0; at < marked.length; at++) marked[at] = (byte) at;
        return marked.length - MEMORY.getByte(marked, marked.length);
    }

    /** -1 if there is no such field. */
    private static long fieldOffset(Class<?> owner, String name) {
        try {
            return MEMORY.objectFieldOffset(owner.getDeclaredField(name));
        } catch (NoSuchFieldException e) {
            return -1;
        }
    }

    private static int takeMissed(int slot) {
        int missed = MISSED[slot];
        if (missed != 0) MISSED[slot] -= missed;
        return missed;
    }

    /** Runs a host's session in whichever copy of the agent library the JVM bound this class to. */
    private static void serve(int socket, int heldUntilLive) {
        // With this frame below its own, the session may bind a native method of the JDK's without a warning.
        served(socket, heldUntilLive);
    }

    private static native void served(int socket, int heldUntilLive);

    private static native long layout(int which);

    private static native long leafAddress(int instance);

    private static native long claim(long trace, long tid);

    private static native long entered(long handle);

    private static native long enteredWithOne(long handle, long a, Object p);

    private static native long enteredWith(
            long handle, long a, long b, long c, long d, Object p, Object q, Object r, Object s);

    private static native long enteredWithText(long handle, int length, long a, long b, long c, long d, Object text);

    private static native void exited(long token);

    private static native void exitedWithText(long token, int length, long a, long b, long c, long d, Object text);

    private static native void exitedWith(
            long token, long a, long b, long c, long d, Object p, Object q, Object r, Object s);

    private static native void unwound(
            long token, long a, long b, long c, long d, Object p, Object q, Object r, Object s);

    private static native long readCycles();

    private static native long enteredAny(long handle, long bus, long token);

    private static native long enteredTree(long handle, long bus, long token);

    private static native long exitedAny(long handle, long bus, long token);

    private static native long exitedTree(long handle, long bus, long token);

    private static native long startedStream(long handle, long bus, long token);

    private static native long stoppedAny(long handle, long bus, long token);

    private static native long stoppedHistogram(long handle, long bus, long token);

    private static native long stoppedStream(long handle, long bus, long token);

    private static native long stoppedMonotonic(long handle, long bus, long token);

    private static native long stoppedMonotonicHistogram(long handle, long bus, long token);

    private static native long callBlocking(long handle, long token, int instance);

    /** 0 if the trace is over. */
    private static native long located(long handle, int field, Object object);

    private static native void checkDelegation(long handle);

    private static native void caught(long token);

    private static native long chosen(long handle, Object receiver);

    private static native void left(long handle, long choice);

    private static native long carried(long handle, int row, int hash, int pool, long result, Object job, Object value);

    private static native void allocated(long handle, Object object, long maker);

    private static native void reached(
            long handle, int line, long a, long b, long c, long d, Object p, Object q, Object r, Object s);
}
