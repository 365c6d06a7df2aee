package real;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Loads a JDBC driver, connects to H2, runs one query and prints its 2,000 rows. */
public final class Report {
    private Report() {}

    public static void main(String[] args) throws Exception {
        loadDriver();
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            list(query(statement));
        }
    }

    private static void loadDriver() throws ClassNotFoundException {
        Class.forName("org.h2.Driver");
    }

    private static Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:h2:mem:report");
    }

    private static ResultSet query(Statement statement) throws SQLException {
        return statement.executeQuery("SELECT x, 'customer ' || x, x * 37 FROM SYSTEM_RANGE(1, 2000)");
    }

    private static void list(ResultSet rows) throws SQLException {
        for (Row row; (row = fetch(rows)) != null; ) {
            print(row);
        }
    }

    private static Row fetch(ResultSet rows) throws SQLException {
        return rows.next() ? new Row(rows.getLong(1), rows.getString(2), rows.getLong(3)) : null;
    }

    private static void print(Row row) {
        System.out.printf("%5d  %-16s %,12.2f%n", row.id, row.name, row.cents / 100.0);
    }

    private static final class Row {
        final long id;
        final String name;
        final long cents;

        Row(long id, String name, long cents) {
            this.id = id;
            this.name = name;
            this.cents = cents;
        }
    }
}
