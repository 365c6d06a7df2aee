package bench;

import work.Driver;

/** {@code Orders N}: a round calls place N times, with the orders of customers 0 to 4 in turn. */
public final class Orders {
    private static final Order[] ORDERS = new Order[5];
    private static long calls;

    public static final class Customer {
        public int id;
    }

    public static final class Order {
        public final Customer customer = new Customer();
    }

    private Orders() {}

    static int place(Order order) {
        return order.customer.id;
    }

    static long round() {
        long sum = 0;
        int next = 0;
        for (long call = 0; call < calls; call++) {
            sum += place(ORDERS[next]);
            next = next + 1 == ORDERS.length ? 0 : next + 1;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        calls = Long.parseLong(args[0]);
        for (int id = 0; id < ORDERS.length; id++) (ORDERS[id] = new Order()).customer.id = id;
        Driver.serve(Orders.class, Orders::round);
    }
}
