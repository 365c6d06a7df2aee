package flux17;

import java.util.concurrent.CompletableFuture;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Spring MVC on Tomcat. An order makes three leaves, two of them after its handler has returned. */
@EnableAsync
@EnableAutoConfiguration
@Import(Blocking.Mailer.class)
@RestController
public class Blocking {
    private final Mailer mailer;

    public static class Mailer {
        @Async
        public CompletableFuture<Integer> send(int order) {
            return CompletableFuture.completedFuture(Site.leaf(order));
        }
    }

    Blocking(Mailer mailer) {
        this.mailer = mailer;
    }

    @GetMapping("/order/{order}")
    public CompletableFuture<String> order(@PathVariable("order") int order) {
        return mailer.send(Site.leaf(order)).thenApply(sent -> "sent " + Site.leaf(sent));
    }

    @GetMapping("/other")
    public CompletableFuture<String> other() {
        return mailer.send(0).thenApply(String::valueOf);
    }

    public static void main(String[] args) throws Exception {
        Site.serve(Blocking.class, WebApplicationType.SERVLET);
    }
}
