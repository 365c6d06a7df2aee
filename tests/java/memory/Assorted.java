package memory;

import java.lang.ref.SoftReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import work.Driver;

/** Objects that are easy to count twice, or not at all. */
public final class Assorted {
    static Object[] held;

    /** It has no instance, though its subclass refers to it. */
    abstract static class Base {}

    static final class Derived extends Base {}

    static final class Faint {}

    /** Only a waiting thread's variable holds it; from JDK 21 on, a virtual thread's. */
    static final class OnStack {}

    private Assorted() {}

    static void hold(CountDownLatch holding) {
        OnStack local = new OnStack();
        holding.countDown();
        while (local.hashCode() != 0) LockSupport.park();
    }

    static Executor threads() throws Exception {
        try {
            return (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (NoSuchMethodException olderJdk) {
            return Executors.newCachedThreadPool();
        }
    }

    public static void main(String[] args) throws Exception {
        Derived shared = new Derived();
        Base[] few = {shared, shared, new Derived()};
        held = new Object[] {few, few, new Base[100], shared, new SoftReference<>(new Faint[] {new Faint()})};
        CountDownLatch holding = new CountDownLatch(3);
        Executor threads = threads();
        for (int i = 0; i < 3; i++) threads.execute(() -> hold(holding));
        holding.await();
        Driver.serve(Assorted.class, () -> 0);
    }
}
