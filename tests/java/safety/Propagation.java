package safety;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import work.Driver;

/** A round sends one request to itself, and gives 200 if OpenTelemetry added its header, or else 204. */
public final class Propagation {
    private Propagation() {}

    private static void answer(ServerSocket server) {
        while (true) {
            try (Socket client = server.accept()) {
                BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.UTF_8));
                int status = 204;
                for (String line; !(line = in.readLine()).isEmpty(); ) {
                    if (line.startsWith("traceparent:")) status = 200;
                }
                client.getOutputStream().write(("HTTP/1.0 " + status + " OK\r\n\r\n").getBytes(StandardCharsets.UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
        new Thread(() -> answer(server)).start();
        URI address = URI.create("http://127.0.0.1:" + server.getLocalPort());
        Driver.serve(Propagation.class, () -> {
            HttpURLConnection request = (HttpURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
            request.connect();
            return request.getResponseCode();
        });
    }
}
