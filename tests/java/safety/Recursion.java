package safety;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/** A round prints the greatest depth, to within 2%, that a warm recursion reaches in 1 MiB of stack. */
public final class Recursion {
    static int down(int n) {
        return n == 0 ? 0 : 1 + down(n - 1);
    }

    private static int search() {
        for (int i = 0; i < 400; i++) down(100);
        int reached = 0;
        try {
            for (int depth = 1_000; down(depth) == depth; depth += depth / 50) reached = depth;
            return -1;
        } catch (StackOverflowError expected) {
            return reached;
        }
    }

    public static void main(String[] args) throws Exception {
        // Always the same thread, since a new one may be handed a larger stack that another has left.
        ExecutorService deep = Executors.newSingleThreadExecutor(job -> new Thread(null, job, "deep", 1 << 20));
        Driver.serve(Recursion.class, () -> {
            System.out.println("depth " + deep.submit(Recursion::search).get());
            return 0;
        });
    }
}
