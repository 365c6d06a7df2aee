package safety;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import work.Driver;

/**
 * A round runs a class in a loader that delegates only {@code java.*}, one in a loader with an
 * allow-list, and one of a named module. Then, 20 times, two threads race to load and run a child
 * and its parent from two loaders that lock: 20 calls of the child and 40 of the parent.
 */
public final class Loaders {
    private static final List<String> ALLOWED = Arrays.asList("java.lang.Object", "java.util.function.IntSupplier");

    private Loaders() {}

    static long round() {
        long sum = new Own(null, "safety.Guests$Isolated", name -> name.startsWith("java.")).run()
                + new Own(null, "safety.Guests$Listed", ALLOWED::contains).run()
                + Level.parse("INFO").intValue();
        for (int i = 0; i < 20; i++) {
            Own parent = new Own(null, "safety.Guests$Parent", name -> true);
            Own child = new Own(parent, "safety.Guests$Child", name -> true);
            CompletableFuture<Integer> other = CompletableFuture.supplyAsync(child::run, job -> new Thread(job).start());
            sum += parent.run() + other.join();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Loaders.class, Loaders::round);
    }
}
