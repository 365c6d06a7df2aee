package safety;

import java.util.function.IntSupplier;

/** Classes that are loaded only when a target asks for them by name. */
public final class Guests {
    private Guests() {}

    public static class Isolated implements IntSupplier {
        @Override
        public int getAsInt() {
            return 1;
        }
    }

    public static class Listed implements IntSupplier {
        @Override
        public int getAsInt() {
            return 1;
        }
    }

    public static class Parent implements IntSupplier {
        @Override
        public int getAsInt() {
            return 1;
        }
    }

    public static class Child extends Parent {
        @Override
        public int getAsInt() {
            return super.getAsInt();
        }
    }
}
