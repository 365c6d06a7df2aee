package safety;

import java.util.concurrent.CyclicBarrier;
import work.Driver;

/** {@code Idlers N}: in a round, each of N threads passes a long text through a few calls. */
public final class Idlers {
    private static final String TEXT = new String(new char[4_000]).replace('\0', 'x');

    static final class Work {
        static int handle(String text, int depth) {
            return depth == 0 ? text.length() : handle(text, depth - 1);
        }
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]);
        CyclicBarrier turn = new CyclicBarrier(threads + 1);
        for (int i = 0; i < threads; i++) {
            new Thread(() -> {
                try {
                    for (; ; turn.await()) {
                        turn.await();
                        Work.handle(TEXT, 3);
                    }
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            }).start();
        }
        Driver.serve(Idlers.class, () -> {
            turn.await();
            turn.await();
            // Only at a collection does HotSpot free what each thread kept for an earlier trace.
            System.gc();
            return 0;
        });
    }
}
