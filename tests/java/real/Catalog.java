package real;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.h2.jdbcx.JdbcConnectionPool;

/** The store's tables: 20 products, and 5 orders for each of 10 customers. */
final class Catalog {
    static final int CUSTOMERS = 10;

    private final JdbcConnectionPool pool = JdbcConnectionPool.create("jdbc:h2:mem:store;DB_CLOSE_DELAY=-1", "", "");

    Catalog() throws SQLException {
        try (Connection connection = pool.getConnection(); Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE product (id INT PRIMARY KEY, name VARCHAR, price INT)");
            sql.execute("CREATE TABLE orders (id INT PRIMARY KEY, customer INT, product INT REFERENCES product)");
            sql.execute("INSERT INTO product SELECT x, 'product-' || x, 100 + 37 * x FROM SYSTEM_RANGE(1, 20)");
            sql.execute("INSERT INTO orders SELECT x, 1 + MOD(x, " + CUSTOMERS + "), 1 + MOD(x * x / 3, 20)"
                    + " FROM SYSTEM_RANGE(1, " + 5 * CUSTOMERS + ")");
        }
    }

    List<String> products() throws SQLException {
        return query("SELECT name FROM product WHERE price > ? ORDER BY id", 0);
    }

    /** The N+1 fault: one query for the orders, then one more for each. */
    List<String> ordersOf(Customer customer) throws SQLException {
        List<String> names = new ArrayList<>();
        for (String product : query("SELECT product FROM orders WHERE customer = ? ORDER BY id", customer.id)) {
            names.add(productName(Integer.parseInt(product)));
        }
        return names;
    }

    int totalOf(Customer customer) throws SQLException {
        String sql = "SELECT SUM(price) FROM orders o JOIN product p ON o.product = p.id WHERE customer = ?";
        return Integer.parseInt(query(sql, customer.id).get(0));
    }

    private String productName(int product) throws SQLException {
        return query("SELECT name FROM product WHERE id = ?", product).get(0);
    }

    private List<String> query(String sql, int parameter) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setInt(1, parameter);
            List<String> values = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    values.add(rows.getString(1));
                }
            }
            return values;
        }
    }
}
