package flux17;

import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** WebFlux on Netty. An order makes ten leaves, all after its handler has returned, and asks for /other once. */
@EnableAutoConfiguration
@RestController
public class Reactive {
    private final WebClient client = WebClient.create();
    private final EventLoop loop = new DefaultEventLoop();

    @Bean
    static NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    @GetMapping("/order/{order}")
    public Mono<String> order(@PathVariable("order") int order, ServerHttpRequest request) {
        Mono<String> other = client.get().uri(request.getURI().resolve("/other")).retrieve().bodyToMono(String.class);
        return Mono.fromCallable(() -> Site.leaf(order))
                .subscribeOn(Schedulers.boundedElastic())
                .delayElement(Duration.ofMillis(5))
                .map(Site::leaf)
                .flatMap(each -> other.map(body -> Site.leaf(each)))
                .flatMapMany(each -> Flux.range(0, 3).publishOn(Schedulers.parallel()).map(line -> Site.leaf(each)))
                .last()
                .flatMap(this::onLoop)
                .filter(each -> Site.leaf(each) < 0)
                .switchIfEmpty(Mono.fromSupplier(() -> Site.leaf(order)))
                .timeout(Duration.ofHours(1))
                .map(String::valueOf);
    }

    private Mono<Integer> onLoop(int order) {
        return Mono.create(sink -> loop.execute(() -> {
            Site.leaf(order);
            loop.schedule(() -> sink.success(Site.leaf(order)), 1, TimeUnit.MILLISECONDS);
        }));
    }

    @GetMapping("/other")
    public Mono<String> other() {
        return Mono.delay(Duration.ofMillis(1)).map(tick -> "other " + Site.leaf(0));
    }

    public static void main(String[] args) throws Exception {
        Site.serve(Reactive.class, WebApplicationType.REACTIVE);
    }
}
