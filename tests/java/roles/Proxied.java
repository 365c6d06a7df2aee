package roles;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import work.Driver;

/** A store behind the JDK's proxies: one, two in a row, and one that answers by itself. */
public final class Proxied {
    public interface Store {
        int load(int depth);
    }

    public static final class Disk implements Store {
        @Override
        public int load(int depth) {
            if (depth < 0) throw new IllegalArgumentException();
            return depth == 0 ? 1 : once.load(depth - 1);
        }
    }

    private static final Store DISK = new Disk();
    private static Store once = wrap(DISK);
    private static final Store TWICE = wrap(once);
    private static final Store CACHED = wrap(null);

    private static Store wrap(Store target) {
        return (Store) Proxy.newProxyInstance(Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, args) -> {
            try {
                return target == null ? 0 : method.invoke(target, args);
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
    }

    /** Makes 7 calls of a proxy, 3 of them by the disk, and 2 of the disk itself. */
    static long round() {
        long sum = once.load(2) + TWICE.load(0) + CACHED.load(0) + DISK.load(1);
        try {
            once.load(-1);
        } catch (IllegalArgumentException expected) {
            sum += DISK.load(0);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Proxied.class, Proxied::round);
    }
}
