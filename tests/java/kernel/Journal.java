package kernel;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/**
 * Known system calls and a known sleep. One round:
 * <pre>
 * commit 10             each writes 1 byte once
 *   append 10           each writes 16 bytes 7 times
 *   verify 10           each reads 4 bytes twice
 * nap 1                 sleeps 75 ms 4 times
 * </pre>
 * Besides, a thread that outlives the rounds and a new one each write 3 bytes 25 times.
 */
public final class Journal {
    static FileOutputStream out;
    static FileInputStream in;
    static final byte[] BUFFER = new byte[16];
    static final ExecutorService RESIDENT =
            Executors.newSingleThreadExecutor(task -> new Thread(task, "resident with a long name"));

    private Journal() {}

    static void commit() throws IOException {
        append();
        out.write(BUFFER, 0, 1);
        verify();
    }

    static void append() throws IOException {
        for (int i = 0; i < 7; i++) out.write(BUFFER);
    }

    static void verify() throws IOException {
        if (in.read(BUFFER, 0, 4) + in.read(BUFFER, 0, 4) != 8) throw new IOException("a short read");
    }

    static void nap() throws InterruptedException {
        for (int i = 0; i < 4; i++) Thread.sleep(75);
    }

    static void chatter() {
        try {
            for (int i = 0; i < 25; i++) out.write(BUFFER, 0, 3);
        } catch (IOException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static long round() throws Exception {
        Thread visitor = new Thread(Journal::chatter, "visitor");
        visitor.start();
        for (int i = 0; i < 10; i++) commit();
        nap();
        RESIDENT.submit(Journal::chatter).get();
        visitor.join();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        out = new FileOutputStream("/dev/null");
        in = new FileInputStream("/dev/zero");
        // Loading classes makes system calls, so that is done first.
        round();
        Driver.serve(Journal.class, Journal::round);
    }
}
