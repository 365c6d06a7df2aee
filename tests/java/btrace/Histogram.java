import org.openjdk.btrace.core.BTraceUtils.Aggregations;
import org.openjdk.btrace.core.aggregation.Aggregation;
import org.openjdk.btrace.core.aggregation.AggregationFunction;
import org.openjdk.btrace.core.annotations.BTrace;
import org.openjdk.btrace.core.annotations.Duration;
import org.openjdk.btrace.core.annotations.Kind;
import org.openjdk.btrace.core.annotations.Location;
import org.openjdk.btrace.core.annotations.OnMethod;

/** Puts the durations of Hot's calls in a histogram. */
@BTrace
public class Histogram {
    private static final Aggregation TIMES = Aggregations.newAggregation(AggregationFunction.QUANTIZE);

    @OnMethod(clazz = "work.Hot", method = "step", location = @Location(Kind.RETURN))
    public static void returned(@Duration long duration) {
        Aggregations.addToAggregation(TIMES, duration);
    }

    @OnMethod(clazz = "work.Hot", method = "round", location = @Location(Kind.RETURN))
    public static void tell() {
        Aggregations.printAggregation("calls", TIMES);
    }
}
