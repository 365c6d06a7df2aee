package kafka17;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;
import work.Driver;

/** One Kafka broker on the loopback: {@code Broker FOLDER}. It prints its address, and a round sends 50 orders. */
public final class Broker {
    private Broker() {}

    private static String freeAddress() throws Exception {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return "127.0.0.1:" + socket.getLocalPort();
        }
    }

    public static void main(String[] args) throws Exception {
        String broker = freeAddress();
        String controller = freeAddress();
        Files.write(Path.of(args[0], "meta.properties"), List.of("version=1", "node.id=1", "cluster.id=" + Uuid.randomUuid()));
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "process.roles", "broker,controller",
                "node.id", "1",
                "controller.quorum.voters", "1@" + controller,
                "listeners", "PLAINTEXT://" + broker + ",CONTROLLER://" + controller,
                "controller.listener.names", "CONTROLLER",
                "log.dirs", args[0],
                "log.cleaner.enable", "false"));
        new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM).startup();
        KafkaProducer<String, String> producer =
                new KafkaProducer<>(Map.of("bootstrap.servers", broker), new StringSerializer(), new StringSerializer());
        producer.send(new ProducerRecord<>("orders", "first")).get();
        System.out.println("address " + broker);
        Driver.serve(Broker.class, () -> {
            for (int order = 0; order < 50; order++) {
                producer.send(new ProducerRecord<>("orders", "order " + order)).get();
                Thread.sleep(10);
            }
            return 0;
        });
    }
}
