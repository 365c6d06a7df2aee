package safety;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import work.Driver;

/** Holds 1 GiB of native memory in small pieces, and has freed every other one. */
public class Fragments {
    private static final long PIECE = 32 << 10;
    private static final int PIECES = 32 << 10;

    static long work() {
        return 1;
    }

    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        Method allocate = type.getMethod("allocateMemory", long.class);
        Method fill = type.getMethod("setMemory", long.class, long.class, byte.class);
        Object[] pieces = new Object[PIECES];
        for (int at = 0; at < PIECES; at++) {
            pieces[at] = allocate.invoke(unsafe, PIECE);
            fill.invoke(unsafe, pieces[at], PIECE, (byte) 1);
        }
        Method free = type.getMethod("freeMemory", long.class);
        for (int at = 0; at < PIECES; at += 2) free.invoke(unsafe, pieces[at]);
        Driver.serve(Fragments.class, Fragments::work);
    }
}
