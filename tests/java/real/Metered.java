package real;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import work.Driver;

/** {@link Database}, with the JVM's own count of each round's bytes on standard error. */
public final class Metered {
    private Metered() {}

    public static void main(String[] args) throws Exception {
        Database database = new Database(Integer.parseInt(args[0]));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        Driver.serve(Metered.class, () -> {
            long before = threads.getThreadAllocatedBytes(id);
            long checksum = database.round();
            System.err.println("allocated " + (threads.getThreadAllocatedBytes(id) - before));
            return checksum;
        });
    }
}
