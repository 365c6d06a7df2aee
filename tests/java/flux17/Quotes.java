package flux17;

import java.time.Duration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** WebFlux on Netty. After its handler has returned, each request blocks for 20 ms and then awaits a timer for 80. */
@EnableAutoConfiguration
@RestController
public class Quotes {
    @Bean
    static NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    @GetMapping("/**")
    public Mono<String> quote() {
        return Mono.fromCallable(Quotes::lookUp).subscribeOn(Schedulers.boundedElastic()).delayElement(Duration.ofMillis(80));
    }

    static String lookUp() throws InterruptedException {
        Thread.sleep(20);
        return "42";
    }

    public static void main(String[] args) throws Exception {
        Site.serve(Quotes.class, WebApplicationType.REACTIVE);
    }
}
