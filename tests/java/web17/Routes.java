package web17;

import jakarta.servlet.Servlet;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.AbstractAccessLogValve;
import org.apache.tomcat.util.descriptor.web.ErrorPage;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.support.AnnotationConfigWebApplicationContext;
import org.springframework.web.reactive.config.EnableWebFlux;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;
import reactor.core.publisher.Mono;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import work.Driver;

/**
 * One controller under Spring MVC on Tomcat 10 and on Jetty 12, and under WebFlux on Netty, in HTTP/1.1 and HTTP/2. Each
 * round visits the next of the four. The argument is a folder.
 */
public final class Routes {
    /** A server may finish a request after its client has. */
    static final Semaphore FINISHED = new Semaphore(0);
    static int rounds;

    @RestController
    static class Orders {
        @GetMapping("/users/{name}/orders")
        String orders() {
            return "none";
        }

        @GetMapping("/later/{what}")
        CompletableFuture<ResponseEntity<String>> later() {
            var timer = CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS);
            return CompletableFuture.supplyAsync(() -> ResponseEntity.accepted().body("soon"), timer);
        }

        @GetMapping("/broken/{how}")
        String broken() {
            throw new IllegalStateException();
        }

        @RequestMapping("/error")
        String error() {
            return "sorry";
        }
    }

    @EnableWebMvc
    static class Mvc {}

    @EnableWebFlux
    static class Flux {
        @Bean
        RouterFunction<ServerResponse> routed() {
            return RouterFunctions.route().GET("/routed/{to}", it -> ServerResponse.ok().build()).build();
        }

        /** As a security filter does, it wraps the exchange and goes on in another thread. */
        @Bean
        WebFilter wrapping() {
            return (exchange, chain) -> Mono.delay(Duration.ofMillis(1))
                    .then(Mono.defer(() -> chain.filter(exchange.mutate().build().mutate().build())));
        }
    }

    static Servlet mvc() {
        var context = new AnnotationConfigWebApplicationContext();
        context.register(Mvc.class, Orders.class);
        return new DispatcherServlet(context);
    }

    static int tomcat(String folder) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(folder);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "mvc", mvc()).setAsyncSupported(true);
        context.addServletMappingDecoded("/", "mvc");
        ErrorPage page = new ErrorPage();
        page.setErrorCode(500);
        page.setLocation("/error");
        context.addErrorPage(page);
        var log = new AbstractAccessLogValve() {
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
        ServletContextHandler context = new ServletContextHandler();
        var holder = new org.eclipse.jetty.ee10.servlet.ServletHolder(mvc());
        holder.setAsyncSupported(true);
        context.addServlet(holder, "/");
        jetty.setHandler(context);
        jetty.setRequestLog((request, response) -> FINISHED.release());
        jetty.start();
        return ((ServerConnector) jetty.getConnectors()[0]).getLocalPort();
    }

    static int netty(HttpProtocol protocol) {
        var context = new AnnotationConfigApplicationContext(Flux.class, Orders.class);
        var handler = new ReactorHttpHandlerAdapter(WebHttpHandlerBuilder.applicationContext(context).build());
        return HttpServer.create().host("127.0.0.1").protocol(protocol).handle(handler).bindNow().port();
    }

    static long visit(int port, HttpProtocol protocol, boolean logs) throws Exception {
        HttpClient client = HttpClient.create().protocol(protocol).host("127.0.0.1").port(port);
        String[] paths = {"/users/ann/orders", "/users/bob/orders?all", "/later/tea", "/broken/badly", "/routed/home", "/absent/7"};
        for (String path : paths) client.get().uri(path).responseContent().blockLast();
        if (logs) FINISHED.acquire(paths.length);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        int[] ports = {tomcat(args[0]), jetty(), netty(HttpProtocol.HTTP11), netty(HttpProtocol.H2C)};
        Driver.serve(Routes.class, () -> {
            int at = rounds++ % ports.length;
            return visit(ports[at], at == 3 ? HttpProtocol.H2C : HttpProtocol.HTTP11, at < 2);
        });
    }
}
