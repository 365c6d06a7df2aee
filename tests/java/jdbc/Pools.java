package jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;

/** The three pools, each with a cache of statements if it has one. */
final class Pools {
    static final String[] KINDS = {"hikari", "dbcp", "tomcat"};

    private Pools() {}

    static DataSource open(String kind, String url, int size, int patienceMillis) throws Exception {
        if (kind.startsWith("hikari")) {
            HikariDataSource pool = new HikariDataSource();
            pool.setPoolName(kind);
            pool.setJdbcUrl(url);
            pool.setMaximumPoolSize(size);
            pool.setConnectionTimeout(patienceMillis);
            return pool;
        }
        if (kind.equals("dbcp")) {
            BasicDataSource pool = new BasicDataSource();
            pool.setUrl(url);
            pool.setMaxTotal(size);
            pool.setMaxWait(Duration.ofMillis(patienceMillis));
            pool.setPoolPreparedStatements(true);
            return pool;
        }
        org.apache.tomcat.jdbc.pool.DataSource pool = new org.apache.tomcat.jdbc.pool.DataSource();
        pool.setName(kind);
        pool.setDriverClassName(java.sql.DriverManager.getDriver(url).getClass().getName());
        pool.setUrl(url);
        pool.setInitialSize(size);
        pool.setMinIdle(size);
        pool.setMaxIdle(size);
        pool.setMaxActive(size);
        pool.setMaxWait(patienceMillis);
        pool.setJdbcInterceptors("StatementCache(prepared=true,callable=true)");
        return pool;
    }
}
