package safety;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import work.Driver;

/** Gives its signal thread the name that JDK 26 gives it. A round calls {@code step} once. */
public final class Shortened {
    private Shortened() {}

    static long step() {
        return 1;
    }

    public static void main(String[] args) throws Exception {
        for (boolean isRenamed = false; !isRenamed; ) {
            for (File thread : new File("/proc/self/task").listFiles()) {
                Path name = new File(thread, "comm").toPath();
                if (!Files.readAllLines(name).get(0).startsWith("Signal ")) continue;
                Files.write(name, "Signal ..atcher".getBytes());
                isRenamed = true;
            }
        }
        Driver.serve(Shortened.class, Shortened::step);
    }
}
