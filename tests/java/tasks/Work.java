package tasks;

/** A task is one call of {@code request}. Each call of {@code leaf} names the task that it belongs to, or none. */
public final class Work {
    public static final String NONE = "none";

    public interface Body {
        void run() throws Exception;
    }

    private Work() {}

    public static void request(String name, Body body) {
        unchecked(body);
    }

    public static void leaf(String owner) {}

    public static void unchecked(Body body) {
        try {
            body.run();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
