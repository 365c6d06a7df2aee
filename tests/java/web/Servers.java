package web;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.servlet.AsyncContext;
import javax.servlet.Servlet;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import javax.ws.rs.GET;
import javax.ws.rs.Path;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AbstractAccessLogValve;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.ServerProperties;
import org.glassfish.jersey.servlet.ServletContainer;
import work.Driver;

/** Tomcat 9, Jetty 9 and Netty, with no framework but for Jersey under /api. Each serves paths below its own name. The argument is a folder. */
public final class Servers {
    static final int LATER_MILLIS = 100;
    static final int VISITORS = 8;
    static final ScheduledExecutorService TIMER = Executors.newScheduledThreadPool(1);
    /** A server may finish a request after its client has. */
    static final Semaphore FINISHED = new Semaphore(0);

    static final class Shop extends HttpServlet {
        private static final long serialVersionUID = 1;

        @Override
        protected void service(HttpServletRequest request, HttpServletResponse response) {
            request.getMethod();
            String path = request.getPathInfo();
            if (path.equals("/broken")) throw new IllegalStateException();
            if (!path.equals("/later")) return;
            AsyncContext later = request.startAsync();
            TIMER.schedule(() -> {
                response.setStatus(202);
                later.complete();
            }, LATER_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    @Path("users")
    public static final class Users {
        @Path("{name}")
        public User user() {
            return new User();
        }
    }

    public static final class User {
        @GET
        @Path("/orders/")
        public String orders() {
            return "none";
        }
    }

    static Servlet jersey() {
        return new ServletContainer(new ResourceConfig(Users.class).property(ServerProperties.WADL_FEATURE_DISABLE, true));
    }

    static final class NettyShop extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            String path = request.uri();
            if (path.endsWith("/never")) return;
            int code = path.endsWith("/broken") ? 500 : path.endsWith("/later") ? 202 : 200;
            HttpResponseStatus status = HttpResponseStatus.valueOf(code);
            boolean isLater = code == 202;
            HttpResponse head = isLater
                    ? new DefaultHttpResponse(HttpVersion.HTTP_1_1, status)
                    : new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status);
            head.headers().set("transfer-encoding", "chunked");
            context.writeAndFlush(head);
            Runnable end = () -> context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT).addListener(it -> context.close());
            if (isLater) context.executor().schedule(end, LATER_MILLIS, TimeUnit.MILLISECONDS);
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            FINISHED.release();
        }
    }

    static int tomcat(String folder) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("/tomcat", null);
        Tomcat.addServlet(context, "shop", new Shop()).setAsyncSupported(true);
        context.addServletMappingDecoded("/*", "shop");
        Tomcat.addServlet(context, "jersey", jersey()).setLoadOnStartup(1);
        context.addServletMappingDecoded("/api/*", "jersey");
        AbstractAccessLogValve log = new AbstractAccessLogValve() {
            @Override
            protected void log(java.io.CharArrayWriter line) {
                FINISHED.release();
            }
        };
        log.setPattern("%s");
        tomcat.getEngine().getPipeline().addValve(log);
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    static int jetty() throws Exception {
        Server jetty = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletHolder shop = new ServletHolder(new Shop());
        shop.setAsyncSupported(true);
        ServletContextHandler context = new ServletContextHandler(jetty, "/jetty");
        context.addServlet(shop, "/*");
        context.addServlet(new ServletHolder(jersey()), "/api/*");
        jetty.setRequestLog((request, response) -> FINISHED.release());
        jetty.start();
        return ((ServerConnector) jetty.getConnectors()[0]).getLocalPort();
    }

    static int netty() throws Exception {
        ServerBootstrap netty = new ServerBootstrap().group(new NioEventLoopGroup(1)).channel(NioServerSocketChannel.class);
        netty.childHandler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new HttpRequestDecoder(), new HttpResponseEncoder());
                channel.pipeline().addLast(new HttpObjectAggregator(1024), new NettyShop());
            }
        });
        return ((InetSocketAddress) netty.bind("127.0.0.1", 0).sync().channel().localAddress()).getPort();
    }

    static String request(String line, String headers) {
        return line + " HTTP/1.1\r\nHost: shop\r\n" + headers + "\r\n";
    }

    /** All on one connection, without waiting for the answers. */
    static void send(int port, String requests, boolean reads) throws IOException {
        try (Socket socket = new Socket("127.0.0.1", port)) {
            socket.getOutputStream().write(requests.getBytes(StandardCharsets.UTF_8));
            while (reads && socket.getInputStream().read() >= 0) continue;
        }
    }

    static void visit(String name, int port) throws Exception {
        String expect = name.equals("netty") ? "Expect: 100-continue\r\n" : "";
        StringBuilder all = new StringBuilder();
        for (int n = 0; n < 20; n++) all.append(request("GET /" + name + "/v2/orders/" + n + "?page=" + n, ""));
        for (String user : new String[] {"user-7", "ann@example.com", "123e4567-e89b-12d3-a456-426614174000;s=1"}) {
            all.append(request("POST /" + name + "/" + user + "/oauth2", expect + "Content-Length: 1\r\n") + "x");
        }
        if (!name.equals("netty")) all.append(request("GET /" + name + "/api/users/ann/orders", ""));
        String last = request("GET /" + name + "/later", "Connection: close\r\n");
        send(port, all + last, true);
        send(port, request("DELETE /" + name + "/broken", "Connection: close\r\n") + (name.equals("netty") ? last : ""), true);
        if (!name.equals("netty")) send(port, last, true);
        FINISHED.acquire(name.equals("netty") ? 2 : 27);
    }

    public static void main(String[] args) throws Exception {
        int tomcat = tomcat(args[0]);
        int jetty = jetty();
        int netty = netty();
        Driver.serve(Servers.class, () -> {
            Callable<Object> visitor = () -> {
                visit("tomcat", tomcat);
                visit("jetty", jetty);
                visit("netty", netty);
                return null;
            };
            for (Future<?> it : Executors.newCachedThreadPool().invokeAll(Collections.nCopies(VISITORS, visitor))) it.get();
            send(netty, request("GET /netty/never", ""), false);
            FINISHED.acquire();
            return 0;
        });
    }
}
