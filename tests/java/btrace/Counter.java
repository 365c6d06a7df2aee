import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.btrace.core.BTraceUtils;
import org.openjdk.btrace.core.BTraceUtils.Atomic;
import org.openjdk.btrace.core.annotations.BTrace;
import org.openjdk.btrace.core.annotations.Kind;
import org.openjdk.btrace.core.annotations.Location;
import org.openjdk.btrace.core.annotations.OnMethod;

/** Counts Hot's calls. */
@BTrace
public class Counter {
    private static final AtomicLong CALLS = Atomic.newAtomicLong(0);

    @OnMethod(clazz = "work.Hot", method = "step")
    public static void entered() {
        Atomic.incrementAndGet(CALLS);
    }

    @OnMethod(clazz = "work.Hot", method = "round", location = @Location(Kind.RETURN))
    public static void tell() {
        BTraceUtils.printNumber("calls", Atomic.get(CALLS));
    }
}
