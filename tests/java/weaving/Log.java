package weaving;

import java.util.StringJoiner;

/** A helper that prints what it is given. */
public final class Log {
    private static final String[] POINTS = {
        "enter", "return", "unwind", "catch", "finally", "delegate", "delegated", "line", "new"
    };

    /** The point at which to throw, as a probe does when the stack runs out. */
    static String failAt = "";

    private Log() {}

    public static void log(int point, int line, long[] numbers, Object[] objects) {
        StringJoiner text = new StringJoiner(" ").add(POINTS[point]);
        if (point == 2) {
            text.add("line=" + line);
        }
        for (long number : numbers) {
            text.add(Long.toString(number));
        }
        for (Object object : objects) {
            boolean plain = object == null || object instanceof String;
            text.add(plain ? String.valueOf(object) : object.getClass().getSimpleName());
        }
        System.out.println(text);
        if (failAt.equals(POINTS[point])) {
            throw new StackOverflowError();
        }
    }
}
