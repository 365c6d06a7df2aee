package values;

import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import work.Driver;

/**
 * In a round, each of four threads places 12,000 orders, whose customers are of twelve kinds in turn.
 * With an argument, a round passes one object of a class that it then waits to see unloaded.
 */
public final class Chains {
    enum Tier { GOLD }

    static class Customer {
        int id = -7;
        boolean premium;
        String name = "ann";
    }

    // Each hides a field, so that it lies elsewhere or holds something else.
    static class Wide extends Customer { long pad = 5; long id = 1L << 40; }
    static class Boxed extends Customer { Long id = 3L; }
    static class Small extends Customer { short id = 4; }
    static class Named extends Customer { String id = "x"; }
    static class Ranked extends Customer { Tier id = Tier.GOLD; }
    static class Accented extends Customer { String name = "zo\u00eb"; }
    static class Greek extends Customer { Object name = "\u03b1"; }
    static class Wordy extends Customer { String name = "a name of more than thirty-two bytes"; }
    static class Nameless extends Customer { String name; }
    static class Premium extends Customer { boolean premium = true; }

    static final class Order {
        final Customer customer;

        Order(Customer customer) {
            this.customer = customer;
        }
    }

    public static final class Guest {
        int id = 9;
    }

    private Chains() {}

    static Order place(Order order) {
        return order;
    }

    static void visit(Object guest) {}

    static void shop() {
        Customer[] customers = {
            new Customer(), new Wide(), new Boxed(), new Small(), new Named(), new Ranked(),
            new Accented(), new Greek(), new Wordy(), new Nameless(), new Premium(), null,
        };
        for (int i = 0; i < 12_000; i++) place(new Order(customers[i % customers.length]));
    }

    static long round() throws Exception {
        Thread[] threads = new Thread[4];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(Chains::shop)).start();
        for (Thread thread : threads) thread.join();
        return 0;
    }

    static final class Host extends ClassLoader {
        WeakReference<Class<?>> passGuest() throws Exception {
            try (InputStream in = Chains.class.getResourceAsStream("Chains$Guest.class")) {
                byte[] code = new byte[in.available()];
                new DataInputStream(in).readFully(code);
                Class<?> type = defineClass("values.Chains$Guest", code, 0, code.length);
                visit(type.getConstructor().newInstance());
                return new WeakReference<>(type);
            }
        }
    }

    static long unload() throws Exception {
        for (WeakReference<Class<?>> type = new Host().passGuest(); type.get() != null; System.gc()) {
            Thread.sleep(100);
        }
        return 0;
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Chains.class, args.length == 0 ? Chains::round : Chains::unload);
    }
}
