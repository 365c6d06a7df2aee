package real;

import java.sql.SQLException;

/** Takes payments, with three faults to find: a slow customer, a swallowed exception and a null argument. */
final class Checkout {
    static final int SLOW_CUSTOMER = 7;
    private static final int SLOW_MILLIS = 200;

    private final Catalog catalog;

    Checkout(Catalog catalog) {
        this.catalog = catalog;
    }

    String pay(Customer customer, String coupon) throws SQLException, InterruptedException {
        checkCredit(customer);
        return label(customer) + " pays " + (catalog.totalOf(customer) - discount(coupon));
    }

    String gift() {
        return label(null) + " sends a gift";
    }

    private void checkCredit(Customer customer) throws InterruptedException {
        if (customer.id == SLOW_CUSTOMER) {
            Thread.sleep(SLOW_MILLIS);
        }
    }

    private int discount(String coupon) {
        try {
            return Integer.parseInt(coupon);
        } catch (NumberFormatException swallowed) {
            return 0;
        }
    }

    private String label(Customer customer) {
        return customer == null ? "someone" : customer.name;
    }
}
