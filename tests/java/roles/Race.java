package roles;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicLong;
import work.Driver;

/** In the first round, 8 threads at once make the same 6 steps, and link their classes. Each runs each step 100 times. */
public final class Race {
    interface Step {
        long run();
    }

    static class Base {
        public long run() {
            return 1;
        }
    }

    static final class Steps {
        static final class Left extends Base implements Step {}

        static final class Right extends Base implements Step {}

        static long two() {
            return 2;
        }

        static Step make(int which) {
            switch (which) {
                case 0: return () -> 3;
                case 1: return () -> which;
                case 2: return Steps::two;
                case 3: return new Base()::run;
                case 4: return new Left();
                default: return new Right();
            }
        }
    }

    interface Start {}

    static long round() throws InterruptedException {
        Thread[] threads = new Thread[8];
        CyclicBarrier together = new CyclicBarrier(threads.length);
        AtomicLong sum = new AtomicLong();
        for (int at = 0; at < threads.length; at++) {
            int first = at / 2;
            threads[at] = new Thread(() -> {
                try {
                    together.await();
                } catch (Exception broken) {
                    throw new IllegalStateException(broken);
                }
                for (int call = 0; call < 600; call++) {
                    sum.addAndGet(Steps.make((first + call) % 6).run() + Steps.two() + new Base().run());
                }
            });
            threads[at].start();
        }
        for (Thread thread : threads) thread.join();
        return sum.get();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Start.class, Race::round);
    }
}
