package safety;

import work.Driver;

/** Catches Throwable and calls it, which some JVMs add to the constant pool at each redefinition. */
public final class Catcher {
    private Catcher() {}

    static long round() {
        try {
            throw new IllegalStateException("four");
        } catch (Throwable thrown) {
            return thrown.getMessage().length() + (Throwable.class.isInstance(thrown.getCause()) ? 1 : 0);
        }
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Catcher.class, Catcher::round);
    }
}
