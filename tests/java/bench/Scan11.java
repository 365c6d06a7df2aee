package bench;

import java.nio.file.Paths;
import jdk.jfr.consumer.RecordingFile;

/** Reads every event of a recording and does nothing with it. Prints their number, and the nanoseconds. */
public final class Scan11 {
    public static void main(String[] args) throws Exception {
        long events = 0;
        long start = System.nanoTime();
        try (RecordingFile recording = new RecordingFile(Paths.get(args[0]))) {
            for (; recording.hasMoreEvents(); events++) recording.readEvent();
        }
        System.out.println(events + " " + (System.nanoTime() - start));
    }
}
