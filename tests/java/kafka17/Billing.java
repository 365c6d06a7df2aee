package kafka17;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import work.Driver;

/** A plain Kafka consumer, with no listener: {@code Billing ADDRESS}. It mostly waits for orders. */
public final class Billing {
    private Billing() {}

    private static void consume(String broker) {
        try (KafkaConsumer<String, String> consumer =
                new KafkaConsumer<>(Map.of("bootstrap.servers", broker), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition("orders", 0)));
            while (true) {
                for (ConsumerRecord<String, String> order : consumer.poll(Duration.ofSeconds(1))) bill(order.value());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void bill(String order) throws InterruptedException {
        if (!order.isEmpty()) checkCredit();
    }

    static void checkCredit() throws InterruptedException {
        Thread.sleep(3);
    }

    public static void main(String[] args) throws Exception {
        new Thread(() -> consume(args[0]), "billing").start();
        Driver.serve(Billing.class, () -> 0);
    }
}
