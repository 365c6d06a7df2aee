package safety;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadFactory;
import work.Driver;

/**
 * {@code Interrupts [virtual]}: a round starts 20 threads that fill a map, yield and sleep, and
 * interrupts each once.
 */
public final class Interrupts {
    private static final int THREADS = 20;

    private Interrupts() {}

    static void work(Map<String, List<Integer>> map) {
        for (int i = 0; i < 10; i++) map.computeIfAbsent("key " + i % 3, key -> new ArrayList<>()).add(i);
        Thread.yield();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException expected) {
            map.put("interrupted", null);
        }
    }

    static long round(ThreadFactory factory) throws InterruptedException {
        long sum = 0;
        for (int i = 0; i < THREADS; i++) {
            Map<String, List<Integer>> map = new TreeMap<>();
            Thread thread = factory.newThread(() -> work(map));
            thread.start();
            while (thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
            thread.interrupt();
            thread.join();
            sum += map.toString().hashCode();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        ThreadFactory factory = args.length == 0 ? Thread::new : (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                .getMethod("factory").invoke(Thread.class.getMethod("ofVirtual").invoke(null));
        Driver.serve(Interrupts.class, () -> round(factory));
    }
}
