package throwing;

import work.Driver;

/** A constructor whose untraced {@code super(...)} throws. Each {@code work} inside it is followed by ten outside. */
public final class Heir extends Library {
    static final class Part {}

    static Object kept;

    Heir() {
        super(true, Heir::work);
    }

    static void work() {
        kept = new Part();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Heir.class, () -> {
            for (int i = 0; i < 100; i++) {
                swallow(Heir::new);
                for (int k = 0; k < 10; k++) work();
            }
            return 0;
        });
    }
}
