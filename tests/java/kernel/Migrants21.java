package kernel;

import java.io.FileOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import work.Driver;

/**
 * Virtual threads that leave their carriers in mid-call. In one round, each of 200 "migrant" threads
 * writes 5 times in visit: twice in arrive, and 3 times just after a sleep, with no call in between.
 * Each of 200 "bystander" threads, which enter no such method, writes once. A write is 2 bytes.
 */
public final class Migrants21 {
    static FileOutputStream out;
    static final byte[] BYTES = new byte[2];

    private Migrants21() {}

    static void visit() throws IOException, InterruptedException {
        arrive();
        for (int i = 0; i < 3; i++) {
            Thread.sleep(2);
            out.write(BYTES);
        }
    }

    static void arrive() throws IOException {
        out.write(BYTES);
        Thread.yield();
        out.write(BYTES);
    }

    static void live(boolean isMigrant) {
        try {
            Thread.sleep(1);
            if (isMigrant) visit();
            else out.write(BYTES);
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static long round() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            threads.add(Thread.ofVirtual().name("migrant").start(() -> live(true)));
            threads.add(Thread.ofVirtual().name("bystander").start(() -> live(false)));
        }
        for (Thread thread : threads) thread.join();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        out = new FileOutputStream("/dev/null");
        round();
        Driver.serve(Migrants21.class, Migrants21::round);
    }
}
