package web;

import com.sun.net.httpserver.HttpServer;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import okhttp3.OkHttpClient;
import org.apache.hc.client5.http.async.methods.SimpleRequestBuilder;
import work.Driver;

/**
 * Each client calls a server of its own, and a port of its own that refuses. It prints "NAME PORT REFUSING" for each. In
 * a round each gets 200 three times, once slowly and once after a redirect, and 404 once.
 */
public final class Clients11 {
    interface Client {
        void get(String url) throws Exception;
    }

    static Map<String, Client> clients() {
        var all = new LinkedHashMap<String, Client>();
        all.put("url", url -> {
            var connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
            connection.connect();
            if (connection.getResponseCode() == 200) connection.getInputStream().close();
        });
        var jdk = HttpClient.newBuilder().followRedirects(HttpClient.Redirect.ALWAYS).build();
        all.put("jdk", url -> jdk.send(HttpRequest.newBuilder(URI.create(url)).build(), BodyHandlers.discarding()));
        all.put("jdk-async", url -> jdk.sendAsync(HttpRequest.newBuilder(URI.create(url)).build(), BodyHandlers.discarding()).get());
        var ok = new OkHttpClient();
        all.put("okhttp", url -> ok.newCall(new okhttp3.Request.Builder().url(url).build()).execute().close());
        var four = org.apache.http.impl.client.HttpClients.createDefault();
        all.put("apache4", url -> four.execute(new org.apache.http.client.methods.HttpGet(url), it -> it));
        var fourAsync = org.apache.http.impl.nio.client.HttpAsyncClients.createDefault();
        fourAsync.start();
        all.put("apache4-async", url -> fourAsync.execute(new org.apache.http.client.methods.HttpGet(url), null).get());
        var five = org.apache.hc.client5.http.impl.classic.HttpClients.createDefault();
        all.put("apache5", url -> five.execute(new org.apache.hc.client5.http.classic.methods.HttpGet(url), it -> it));
        var fiveAsync = org.apache.hc.client5.http.impl.async.HttpAsyncClients.createDefault();
        fiveAsync.start();
        all.put("apache5-async", url -> fiveAsync.execute(SimpleRequestBuilder.get(url).build(), null).get());
        return all;
    }

    static int serve() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            String path = exchange.getRequestURI().getPath();
            long until = System.nanoTime() + (path.equals("/slow") ? 100_000_000 : 0);
            while (System.nanoTime() < until) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            exchange.getResponseHeaders().add("Location", "/here");
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(path.equals("/moved") ? 302 : path.equals("/absent") ? 404 : 200, -1);
            exchange.close();
        });
        server.start();
        return server.getAddress().getPort();
    }

    static void visit(Client client, int port, Socket refusing) throws Exception {
        for (String path : new String[] {"/here", "/slow", "/moved", "/absent"}) client.get("http://127.0.0.1:" + port + path);
        try {
            client.get("http://127.0.0.1:" + refusing.getLocalPort() + "/");
            throw new AssertionError("nothing listens there");
        } catch (java.io.IOException | ExecutionException expected) {
            return;
        }
    }

    public static void main(String[] args) throws Exception {
        var visits = new java.util.ArrayList<Driver.Round>();
        for (var client : clients().entrySet()) {
            int port = serve();
            // Bound, so that the port stays ours, but not listening.
            Socket refusing = new Socket();
            refusing.bind(new InetSocketAddress("127.0.0.1", 0));
            System.out.println(client.getKey() + " " + port + " " + refusing.getLocalPort());
            visits.add(() -> {
                visit(client.getValue(), port, refusing);
                return 0;
            });
        }
        Driver.serve(Clients11.class, () -> {
            for (var visit : visits) visit.run();
            return 0;
        });
    }
}
