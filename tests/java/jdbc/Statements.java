package jdbc;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import work.Driver;

/**
 * For each argument, "name=url", has a connection without a pool and one from each pool, each with its own table, such
 * as h2_dbcp. Their statements are prepared before "ready". A round makes three requests on each, of 1, 2 and 6 items.
 */
public final class Statements {
    static final ExecutorService HELPER = Executors.newSingleThreadExecutor();

    final Connection connection;
    final String table;
    final PreparedStatement select;
    final PreparedStatement update;
    final PreparedStatement insert;

    Statements(Connection connection, String table) throws SQLException {
        this.connection = connection;
        this.table = table;
        try (Statement plain = connection.createStatement()) {
            plain.execute("CREATE TABLE " + table + " (n INT)");
        }
        select = connection.prepareStatement("SELECT n FROM " + table + " WHERE n = ?");
        update = connection.prepareStatement("UPDATE " + table + " SET n = ?", Statement.RETURN_GENERATED_KEYS);
        insert = connection.prepareStatement("INSERT INTO " + table + " VALUES (?)");
    }

    static void item(Statements it, int n) throws SQLException {
        it.select.setInt(1, n);
        it.select.executeQuery().close();
    }

    static void request(Statements it, int items) throws Exception {
        for (int n = 0; n < items; n++) item(it, n);
        HELPER.submit(() -> touch(it)).get();
    }

    static int touch(Statements it) throws SQLException {
        it.update.setInt(1, 7);
        return it.update.executeUpdate();
    }

    static void batches(Statements it) throws SQLException {
        for (int n = 0; n < 4; n++) {
            it.insert.setInt(1, n);
            it.insert.addBatch();
        }
        it.insert.executeBatch();
        try (Statement plain = it.connection.createStatement()) {
            plain.addBatch("DROP TABLE " + it.table);
            plain.clearBatch();
            plain.addBatch("UPDATE " + it.table + " SET n = 1");
            plain.addBatch("UPDATE " + it.table + " SET n = 1");
            plain.addBatch("DELETE FROM " + it.table);
            plain.executeBatch();
        }
    }

    static void others(Statements it) throws SQLException {
        try (Statement plain = it.connection.createStatement()) {
            plain.executeQuery("SELECT MAX(n) FROM " + it.table).close();
            plain.execute("SELECT absent FROM " + it.table);
        } catch (SQLException expected) {
            // The second time it comes from the pool's cache.
            for (int n = 0; n < 2; n++) {
                try (PreparedStatement fresh = it.connection.prepareStatement("SELECT MIN(n) FROM " + it.table)) {
                    fresh.execute();
                }
            }
        }
    }

    static long round(List<Statements> all) throws Exception {
        for (Statements it : all) {
            for (int items : new int[] {1, 2, 6}) request(it, items);
            batches(it);
            others(it);
        }
        return 0;
    }

    public static void main(String[] args) throws Exception {
        List<Statements> all = new ArrayList<>();
        for (String arg : args) {
            String name = arg.split("=", 2)[0];
            String url = arg.split("=", 2)[1];
            all.add(new Statements(DriverManager.getConnection(url), name + "_alone"));
            for (String kind : Pools.KINDS) {
                all.add(new Statements(Pools.open(kind, url, 1, 60_000).getConnection(), name + "_" + kind));
            }
        }
        Driver.serve(Statements.class, () -> round(all));
    }
}
