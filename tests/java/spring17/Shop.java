package spring17;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import work.Driver;

/**
 * Spring Boot with Spring Data JPA, Hibernate and H2, and a pool of one connection. A round calls the service's proxy:
 * {@code list} 5 times, of which one waits 300 ms for the connection, and {@code report} once, which calls {@code list}
 * itself.
 */
@SpringBootApplication
public class Shop {
    private static final long WAIT_MILLIS = 300;

    private static long round(OrderController controller, HikariDataSource pool) throws Exception {
        long sum = 0;
        for (int call = 0; call < 4; call++) sum += controller.orders();
        CompletableFuture<Integer> waiting;
        try (Connection taken = pool.getConnection()) {
            taken.clearWarnings();
            waiting = CompletableFuture.supplyAsync(controller::orders);
            while (pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 0) Thread.sleep(5);
            Thread.sleep(WAIT_MILLIS);
        }
        return sum + waiting.get() + controller.report() + Mailer.SMTP.send() + Mailer.SILENT.send();
    }

    public static void main(String[] args) throws Exception {
        ApplicationContext context = new SpringApplicationBuilder(Shop.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties("logging.level.root=error", "spring.datasource.hikari.maximum-pool-size=1")
                .run();
        context.getBean(OrderService.class).fill();
        OrderController controller = context.getBean(OrderController.class);
        HikariDataSource pool = context.getBean(HikariDataSource.class);
        round(controller, pool);
        Driver.serve(Shop.class, () -> round(controller, pool));
    }
}
