package sampling;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.zip.Deflater;
import work.Driver;

/**
 * {@code Burner KIND...}: a round uses the CPU in each of these ways, while two threads wait in a socket read. Nearly
 * all of {@code crunch} is spent in {@code divide}, which the compiler inlines.
 */
public final class Burner {
    private static final List<Object> HELD = new ArrayList<>();
    private static volatile double sink;

    private Burner() {}

    private static double divide(double x) {
        return 7 / (3 + 5 / (2 + 11 / (1 + 13 / (4 + x))));
    }

    private static double batch(double x) {
        for (int step = 0; step < 1000; step++) x = divide(x);
        return x;
    }

    private static void crunch(int batches) {
        for (int batch = 0; batch < batches; batch++) sink = batch(sink);
    }

    private static void forAnn() {
        crunch(60);
    }

    private static void forBob() {
        crunch(60);
    }

    private static void checkout(String customer) {
        if (customer.startsWith("Ann")) forAnn();
        else forBob();
    }

    private static void browse() {
        crunch(60);
    }

    /** Each request is shorter than the kernel's tick, so a context that is read late is the wrong one. */
    private static void serve() {
        for (int request = 0; request < 60; request++) {
            checkout("Ann of the long name, which is no inline text");
            browse();
            checkout("Bob");
            Thread.yield();
        }
    }

    private static void handOff(ExecutorService pool) throws Exception {
        pool.submit(Burner::forAnn).get();
    }

    private static void descend(int depth) {
        if (depth == 0) crunch(5000);
        else descend(depth - 1);
    }

    private static void use(String kind) throws Exception {
        if (kind.equals("java")) {
            crunch(15_000);
        } else if (kind.equals("deep")) {
            descend(3000);
        } else if (kind.equals("requests")) {
            serve();
        } else if (kind.equals("virtual")) {
            Runnable serve = Burner::serve;
            ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, serve)).join();
        } else if (kind.equals("pool")) {
            ExecutorService pool = Executors.newSingleThreadExecutor();
            for (int request = 0; request < 100; request++) {
                handOff(pool);
                pool.submit(Burner::browse).get();
            }
            pool.shutdown();
        } else if (kind.equals("threads")) {
            for (int count = 0; count < 200; count++) {
                Thread brief = new Thread(() -> crunch(40), "brief");
                brief.start();
                brief.join();
            }
        } else if (kind.equals("native")) {
            byte[] noise = new byte[4 << 20];
            new Random(1).nextBytes(noise);
            Deflater deflater = new Deflater();
            deflater.setInput(noise);
            deflater.finish();
            deflater.deflate(new byte[5 << 20]);
            deflater.end();
        } else if (kind.equals("kernel")) {
            try (InputStream in = new FileInputStream("/dev/urandom")) {
                for (int count = 0; count < 40; count++) sink = in.read(new byte[1 << 20]);
            }
        } else if (kind.equals("collector")) {
            for (int count = 0; count < 300_000; count++) HELD.add(new int[1]);
            for (int count = 0; count < 5; count++) System.gc();
        } else {
            throw new IllegalArgumentException(kind);
        }
    }

    private static void awaitReply(Socket socket) {
        try {
            sink = socket.getInputStream().read();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        ServerSocket silent = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
        HELD.add(silent);
        for (int count = 0; count < 2; count++) {
            Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort());
            Thread reader = new Thread(() -> awaitReply(socket), "reader");
            reader.setDaemon(true);
            reader.start();
        }
        Driver.serve(Burner.class, () -> {
            for (String kind : args) use(kind);
            return 0;
        });
    }
}
