package flux17;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import work.Driver;

/**
 * Starts Spring Boot. A round sends the requests /order/1 to /order/20, four at a time, and as many for /other. Each
 * call of {@code leaf} names the order that it is for, or 0.
 */
public final class Site {
    private Site() {}

    public static int leaf(int order) {
        return order;
    }

    private static long round(HttpClient client, String port) {
        long bytes = 0;
        for (int batch = 0; batch < 5; batch++) {
            List<CompletableFuture<HttpResponse<String>>> sent = IntStream.rangeClosed(4 * batch + 1, 4 * batch + 4)
                    .boxed()
                    .flatMap(order -> List.of("/order/" + order, "/other").stream())
                    .map(path -> HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build())
                    .map(request -> client.sendAsync(request, HttpResponse.BodyHandlers.ofString()))
                    .toList();
            for (CompletableFuture<HttpResponse<String>> response : sent) {
                if (response.join().statusCode() != 200) throw new IllegalStateException(response.join().body());
                bytes += response.join().body().length();
            }
        }
        return bytes;
    }

    static void serve(Class<?> application, WebApplicationType type) throws Exception {
        String port = new SpringApplicationBuilder(application)
                .web(type)
                .bannerMode(Banner.Mode.OFF)
                .properties("logging.level.root=error", "server.port=0", "server.address=127.0.0.1")
                .run()
                .getEnvironment()
                .getProperty("local.server.port");
        HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        Driver.serve(application, () -> round(client, port));
    }
}
