import org.openjdk.btrace.core.BTraceUtils.Profiling;
import org.openjdk.btrace.core.Profiler;
import org.openjdk.btrace.core.annotations.BTrace;
import org.openjdk.btrace.core.annotations.Duration;
import org.openjdk.btrace.core.annotations.Kind;
import org.openjdk.btrace.core.annotations.Location;
import org.openjdk.btrace.core.annotations.OnMethod;
import org.openjdk.btrace.core.annotations.ProbeMethodName;

/** Each of Click's methods, with its calls, total time and self time. */
@BTrace
public class Profile {
    private static final String CLASSES = "/work\\.Click.*/";
    private static final Profiler METHODS = Profiling.newProfiler();

    /** First, so that it runs last. */
    @OnMethod(clazz = "work.Click", method = "round", location = @Location(Kind.RETURN))
    public static void tell() {
        Profiling.printSnapshot("calls", METHODS);
    }

    @OnMethod(clazz = CLASSES, method = "/.*/")
    public static void entered(@ProbeMethodName(fqn = true) String method) {
        Profiling.recordEntry(METHODS, method);
    }

    @OnMethod(clazz = CLASSES, method = "/.*/", location = @Location(Kind.RETURN))
    public static void returned(@ProbeMethodName(fqn = true) String method, @Duration long duration) {
        Profiling.recordExit(METHODS, method, duration);
    }
}
