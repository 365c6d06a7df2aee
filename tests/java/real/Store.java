package real;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.ExpandWar;
import org.apache.catalina.startup.Tomcat;
import work.Driver;

/**
 * Tomcat on loopback, serving {@link StoreServlet} over H2: {@code Store [N [quick]]}. It prints "port P"
 * before "ready". A round sends these 32 requests N times (default 1), one after another, and checksums the answers:
 *
 * <ul>
 *   <li>10 of /products, with one query each;
 *   <li>10 of /orders, for customers 1 to 10, with 1 + 5 queries each;
 *   <li>10 of /checkout, for the same customers; customer 7 takes 200 ms, and 5 and 10 have a bad coupon;
 *   <li>1 of /gift, which passes null to {@code Checkout.label};
 *   <li>1 of /missing, which is a 404.
 * </ul>
 *
 * <p>With "quick", customer 7 does not check out, so the server never sleeps.
 */
public final class Store {
    /** Held, since a logger that is collected forgets its level. */
    private static final Logger TOMCAT_LOG = Logger.getLogger("org.apache");

    private final int port;
    private final int repeats;
    private final boolean isQuick;

    private Store(int port, int repeats, boolean isQuick) {
        this.port = port;
        this.repeats = repeats;
        this.isQuick = isQuick;
    }

    public static void main(String[] args) throws Exception {
        TOMCAT_LOG.setLevel(Level.SEVERE);
        File home = Files.createTempDirectory("store").toFile();
        Connector connector = new Connector();
        connector.setPort(0);
        connector.setProperty("address", "127.0.0.1");
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(home.getPath());
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "store", new StoreServlet(new Catalog()));
        context.addServletMappingDecoded("/*", "store");
        tomcat.start();
        // Tomcat has no further use for it, and a test may end this process with SIGKILL.
        ExpandWar.delete(home);

        System.out.println("port " + connector.getLocalPort());
        int repeats = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        Driver.serve(Store.class, new Store(connector.getLocalPort(), repeats, args.length > 1)::round);
    }

    private long round() throws IOException {
        long checksum = 0;
        for (int repeat = 0; repeat < repeats; repeat++) {
            for (int customer = 1; customer <= Catalog.CUSTOMERS; customer++) {
                String coupon = customer % 5 == 0 ? "TEN" : "10";
                checksum = 31 * checksum + get("/products", 200);
                checksum = 31 * checksum + get("/orders?customer=" + customer, 200);
                if (isQuick && customer == Checkout.SLOW_CUSTOMER) continue;
                checksum = 31 * checksum + get("/checkout?customer=" + customer + "&coupon=" + coupon, 200);
            }
            checksum = 31 * checksum + get("/gift", 200);
            checksum = 31 * checksum + get("/missing", 404);
        }
        return checksum;
    }

    private long get(String path, int status) throws IOException {
        URI address = URI.create("http://127.0.0.1:" + port + path);
        HttpURLConnection request = (HttpURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
        if (request.getResponseCode() != status) {
            throw new IOException(path + " gave status " + request.getResponseCode());
        }
        long checksum = 0;
        try (BufferedReader body = new BufferedReader(new InputStreamReader(
                status == 200 ? request.getInputStream() : request.getErrorStream(), StandardCharsets.UTF_8))) {
            for (String line; (line = body.readLine()) != null; ) {
                checksum = 31 * checksum + line.hashCode();
            }
        }
        return checksum;
    }
}
