package real;

/** Someone who buys from the store. */
final class Customer {
    final int id;
    final String name;

    Customer(int id) {
        this.id = id;
        name = "customer-" + id;
    }
}
