package roles;

import java.util.ArrayList;
import work.Driver;

/** Methods that are reached through bridges or inherited. With an argument, nothing is linked before the first round. */
public final class Heirs {
    interface Handler<T> {
        int handle(T item);
    }

    interface Sized {
        int size();
    }

    interface Unused {
        void wanted();
    }

    /** It is no handler. */
    static class Base {
        public int handle(String item) {
            return 1;
        }
    }

    static class Heir extends Base implements Handler<String> {}

    static final class Grandchild extends Heir {}

    static final class Sibling extends Base {}

    static class Own implements Handler<String> {
        @Override
        public int handle(String item) {
            return handle(item, 1) + handle(1);
        }

        private int handle(String item, int times) {
            return times;
        }

        public int handle(int times) {
            return times;
        }
    }

    static final class Polite extends Own {
        @Override
        public int handle(String item) {
            return super.handle(item);
        }
    }

    /** Its method is an overload here, and a handler's in the subclass. */
    abstract static class Early<T> implements Handler<T> {
        public int handle(String item) {
            return 4;
        }
    }

    static final class Late extends Early<String> {}

    static class Raw {
        public int handle(Object item) {
            return 3;
        }
    }

    static final class RawHeir extends Raw implements Handler<Object> {}

    interface Counter extends Handler<String> {
        int handle(long times);
    }

    /** The same with an overload that a subinterface adds, as in SQLite's prepared statements. */
    static class Almost extends Own {
        public int handle(long times) {
            return 5;
        }
    }

    static final class Counting extends Almost implements Counter {}

    @SuppressWarnings("serial")
    static final class Bag extends ArrayList<String> implements Sized {}

    /** Apart, so that starting does not link the classes above. */
    interface Calls {
        static long call(int times, Handler<? super String> handler) {
            long sum = 0;
            for (int time = 0; time < times; time++) sum += handler.handle("x");
            return sum;
        }
    }

    static long round() {
        long sum = Calls.call(1, new Heir()) + Calls.call(2, new Grandchild()) + new Heir().handle("x");
        sum += Calls.call(8, new Own()) + new Own().handle("x") + Calls.call(16, new Polite());
        sum += Calls.call(32, new RawHeir()) + new Bag().size() + Calls.call(64, new Late());
        sum += new Counting().handle(1L);
        // None of these is a handler's.
        sum += new Almost().handle(1L);
        return sum + new Base().handle("x") + new Sibling().handle("x") + new Sibling().handle("x") + new Raw().handle("x");
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) round();
        Driver.serve(args.length == 0 ? Heirs.class : Calls.class, Heirs::round);
    }
}
