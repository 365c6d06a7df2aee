package boot17;

import java.io.InputStream;
import java.net.URI;
import java.util.List;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import work.Driver;

/**
 * Spring Boot on Tomcat, with Hibernate and HikariCP: {@code Bookshop BOOKS JDBC_URL [quick]}. A round is 20 requests for
 * the list of books. With "quick", none of them waits for prices.
 */
@SpringBootApplication
@RestController
public class Bookshop {
    static volatile boolean refreshes;

    private final Catalog catalog;

    Bookshop(Catalog catalog) {
        this.catalog = catalog;
    }

    @GetMapping("/books")
    public List<String> books() throws InterruptedException {
        return catalog.list();
    }

    private static long round(URI address) throws Exception {
        long bytes = 0;
        for (int request = 0; request < 20; request++) {
            try (InputStream answer = address.toURL().openStream()) {
                bytes += answer.readAllBytes().length;
            }
        }
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        ApplicationContext context = new SpringApplicationBuilder(Bookshop.class)
                .bannerMode(Banner.Mode.OFF)
                .properties("logging.level.root=error", "server.address=127.0.0.1", "server.port=0")
                .properties("spring.datasource.url=" + args[1], "spring.jpa.hibernate.ddl-auto=create")
                .run();
        refreshes = args.length < 3;
        for (int book = Integer.parseInt(args[0]); book > 0; book--) context.getBean(Catalog.class).add();
        URI address = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/books");
        round(address);
        Driver.serve(Bookshop.class, () -> round(address));
    }
}
