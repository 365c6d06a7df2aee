package readers17;

import java.io.File;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordingFile;
import org.openjdk.jmc.common.IMCMethod;
import org.openjdk.jmc.common.item.Attribute;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.item.ItemFilters;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.flightrecorder.JfrAttributes;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/**
 * Reads a recording with the JDK's API ("jdk") or Mission Control's parser ("jmc"). Prints a line for
 * each method and thread: their names, the number of calls, and their nanoseconds.
 */
public final class Readers {
    static final Map<String, long[]> TOTALS = new TreeMap<>();

    static void add(String type, String method, String thread, long nanos) {
        long[] total = TOTALS.computeIfAbsent(type + "." + method + " " + thread, key -> new long[2]);
        total[0]++;
        total[1] += nanos;
    }

    static void withJdk(File file) throws Exception {
        try (RecordingFile recording = new RecordingFile(file.toPath())) {
            while (recording.hasMoreEvents()) {
                RecordedEvent event = recording.readEvent();
                if (!event.getEventType().getName().equals("jscript.Call")) continue;
                RecordedMethod method = event.getValue("method");
                String thread = event.getThread().getJavaName();
                add(method.getType().getName(), method.getName(), thread, event.getDuration().toNanos());
            }
        }
    }

    static void withMissionControl(File file) throws Exception {
        for (IItemIterable items : JfrLoaderToolkit.loadEvents(file).apply(ItemFilters.type("jscript.Call"))) {
            var methods = Attribute.attr("method", "Method", UnitLookup.METHOD).getAccessor(items.getType());
            var threads = JfrAttributes.EVENT_THREAD.getAccessor(items.getType());
            var durations = JfrAttributes.DURATION.getAccessor(items.getType());
            for (IItem item : items) {
                IMCMethod method = methods.getMember(item);
                long nanos = Math.round(durations.getMember(item).doubleValueIn(UnitLookup.NANOSECOND));
                String thread = threads.getMember(item).getThreadName();
                add(method.getType().getFullName(), method.getMethodName(), thread, nanos);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("jdk")) withJdk(new File(args[1]));
        else withMissionControl(new File(args[1]));
        TOTALS.forEach((key, total) -> System.out.println(key + " " + total[0] + " " + total[1]));
    }
}
