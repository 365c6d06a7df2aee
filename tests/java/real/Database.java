package real;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import work.Driver;

/**
 * H2 under SQL load: {@code Database [N]}. A round inserts N rows (default 500), updates and looks up
 * each, runs one join, fails one insert on a duplicate key, and deletes the rows again. The checksum
 * covers every answer.
 */
public final class Database {
    private static final int BRANCHES = 10;

    private final Connection connection;
    private final int accounts;

    Database(int accounts) throws SQLException {
        this.accounts = accounts;
        connection = DriverManager.getConnection("jdbc:h2:mem:bank");
        try (Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE branch (id INT PRIMARY KEY, name VARCHAR)");
            sql.execute("CREATE TABLE account (id INT PRIMARY KEY, branch INT REFERENCES branch, balance BIGINT)");
            sql.execute("INSERT INTO branch SELECT x - 1, 'branch ' || x FROM SYSTEM_RANGE(1, " + BRANCHES + ")");
        }
        connection.setAutoCommit(false);
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(Database.class, new Database(args.length > 0 ? Integer.parseInt(args[0]) : 500)::round);
    }

    long round() throws SQLException {
        open();
        long checksum = deposit();
        checksum = 31 * checksum + report();
        checksum = 31 * checksum + openTwice();
        return 31 * checksum + close();
    }

    private void open() throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO account VALUES (?, ?, ?)")) {
            for (int id = 0; id < accounts; id++) {
                insert.setInt(1, id);
                insert.setInt(2, id % BRANCHES);
                insert.setLong(3, id * 7919L % 1000);
                insert.executeUpdate();
            }
        }
        connection.commit();
    }

    private long deposit() throws SQLException {
        long checksum = 0;
        try (PreparedStatement add = connection.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?");
                PreparedStatement get = connection.prepareStatement("SELECT balance FROM account WHERE id = ?")) {
            for (int id = 0; id < accounts; id++) {
                add.setInt(1, id % 13);
                add.setInt(2, id);
                add.executeUpdate();
                get.setInt(1, id);
                checksum = 31 * checksum + digest(get.executeQuery());
                connection.commit();
            }
        }
        return checksum;
    }

    private long report() throws SQLException {
        try (Statement sql = connection.createStatement()) {
            return digest(sql.executeQuery("SELECT b.name, COUNT(*), SUM(a.balance) FROM account a"
                    + " JOIN branch b ON a.branch = b.id GROUP BY b.name ORDER BY b.name"));
        }
    }

    private long openTwice() {
        try (Statement sql = connection.createStatement()) {
            return sql.executeUpdate("INSERT INTO account VALUES (0, 0, 0)");
        } catch (SQLException duplicate) {
            return duplicate.getErrorCode();
        }
    }

    private long close() throws SQLException {
        try (Statement sql = connection.createStatement()) {
            int deleted = sql.executeUpdate("DELETE FROM account");
            connection.commit();
            return deleted;
        }
    }

    private static long digest(ResultSet result) throws SQLException {
        long checksum = 0;
        try (ResultSet rows = result) {
            int columns = rows.getMetaData().getColumnCount();
            while (rows.next()) {
                for (int column = 1; column <= columns; column++) {
                    checksum = 31 * checksum + rows.getString(column).hashCode();
                }
            }
        }
        return checksum;
    }
}
