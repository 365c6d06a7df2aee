package values;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import work.Driver;

/**
 * Serves tenants, who are named in thread-locals and, if the argument names one, in a logging context. The thread
 * "parked" has a tenant too, and only waits. The checksum is the number of initial values made.
 */
public final class Tenants {
    static final class Tenant {
        final String name;

        Tenant(String name) {
            this.name = name;
        }
    }

    static int initialValues;
    static final ThreadLocal<Tenant> CURRENT = ThreadLocal.withInitial(() -> new Tenant("made " + ++initialValues));
    static final InheritableThreadLocal<String> REGION = new InheritableThreadLocal<>();
    static final String NOT_LOCAL = "text";
    /** So many that some collide in a thread's table. */
    static final List<ThreadLocal<Integer>> CROWD = new ArrayList<>();
    static Method put;
    static Method clear;

    static void serve(String where) {}

    static void count(ThreadLocal<Integer> local, int expected) {}

    static void enter(String tenant) {
        CURRENT.set(new Tenant(tenant));
        try {
            if (put == null) return;
            for (String key : new String[] {"a", "tenant", "z"}) put.invoke(null, key, key + "=" + tenant);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static Thread startVirtualIfAny(Runnable body) {
        try {
            return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        } catch (ReflectiveOperationException before21) {
            Thread thread = new Thread(body);
            thread.start();
            return thread;
        }
    }

    static long round() throws Exception {
        REGION.set("eu");
        for (String tenant : new String[] {"ann", "bob", "ann"}) {
            enter(tenant);
            serve("main");
        }
        CURRENT.remove();
        if (clear != null) clear.invoke(null);
        serve("between");
        startVirtualIfAny(() -> {
            enter("cyd");
            serve("child");
        }).join();
        for (int n = 0; n < CROWD.size(); n++) CROWD.get(n).set(n);
        for (int n = 0; n < CROWD.size(); n++) count(CROWD.get(n), n);
        return initialValues;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            put = Class.forName(args[0]).getMethod("put", String.class, String.class);
            clear = Class.forName(args[0]).getMethod(args[0].endsWith("MDC") ? "clear" : "clearMap");
        }
        // Consecutive ones never collide, so most are passed over.
        for (int n = 0; n < 40 * 64; n++) {
            ThreadLocal<Integer> local = new ThreadLocal<>();
            if (n % 64 == 0) CROWD.add(local);
        }
        CountDownLatch entered = new CountDownLatch(1);
        Thread parked = new Thread(() -> {
            enter("dee");
            entered.countDown();
            while (true) java.util.concurrent.locks.LockSupport.park();
        }, "parked");
        parked.setDaemon(true);
        parked.start();
        entered.await();
        Driver.serve(Tenants.class, Tenants::round);
    }
}
