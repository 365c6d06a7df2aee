package entries17;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Properties;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.JobKey;
import org.quartz.Scheduler;
import org.quartz.impl.StdSchedulerFactory;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.scheduling.annotation.Scheduled;
import work.Driver;

/** In a round, three pieces of work come in by each of several frameworks. */
public final class Doors {
    private static final Semaphore SERVED = new Semaphore(0);
    private static final int DOORS = 8;

    private Doors() {}

    static void serve(String door) {
        SERVED.release();
    }

    /** As the code that gRPC generates has it. */
    static final class Rpc implements ServerCalls.UnaryMethod<String, String> {
        @Override
        public void invoke(String request, StreamObserver<String> reply) {
            serve("gRPC");
            reply.onNext(request);
            reply.onCompleted();
        }
    }

    static final class Nothing implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String value) {
            return new ByteArrayInputStream(new byte[0]);
        }

        @Override
        public String parse(InputStream stream) {
            return "";
        }
    }

    static final class Inbound extends SimpleChannelInboundHandler<String> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, String message) {
            serve("Netty");
        }
    }

    static final class Listener implements MessageListener {
        @Override
        public void onMessage(Message message) {
            serve("JMS");
        }
    }

    public static final class Nightly implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            serve("Quartz");
        }
    }

    // Only their annotations matter, so the round calls these itself.
    @KafkaListener(topics = "orders")
    static void onRecord() {
        serve("@KafkaListener");
    }

    @JmsListener(destination = "orders")
    static void onOrder() {
        serve("@JmsListener");
    }

    @Scheduled(fixedRate = 1)
    @Scheduled(cron = "0 0 * * * *")
    static void onTime() {
        serve("@Scheduled");
    }

    static void onRequest(HttpExchange exchange) throws IOException {
        serve("HttpServer");
        exchange.sendResponseHeaders(204, -1);
        exchange.close();
    }

    public static void main(String[] args) throws Exception {
        MethodDescriptor<String, String> echo = MethodDescriptor.newBuilder(new Nothing(), new Nothing())
                .setType(MethodDescriptor.MethodType.UNARY).setFullMethodName("Doors/Echo").build();
        InProcessServerBuilder.forName("doors")
                .addService(ServerServiceDefinition.builder("Doors").addMethod(echo, ServerCalls.asyncUnaryCall(new Rpc())).build())
                .build().start();
        Channel grpc = InProcessChannelBuilder.forName("doors").build();

        EmbeddedChannel netty = new EmbeddedChannel(new Inbound());

        Connection jms = new ActiveMQConnectionFactory("vm://doors?broker.persistent=false&broker.useJmx=false").createConnection();
        Session sender = jms.createSession(false, Session.AUTO_ACKNOWLEDGE);
        jms.createSession(false, Session.AUTO_ACKNOWLEDGE).createConsumer(sender.createQueue("orders")).setMessageListener(new Listener());
        jms.start();

        Properties settings = new Properties();
        settings.put("org.quartz.threadPool.threadCount", "1");
        Scheduler quartz = new StdSchedulerFactory(settings).getScheduler();
        quartz.addJob(JobBuilder.newJob(Nightly.class).withIdentity("nightly").storeDurably().build(), false);
        quartz.start();

        HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        http.createContext("/", Doors::onRequest);
        http.start();

        Driver.serve(Doors.class, () -> {
            for (int i = 0; i < 3; i++) {
                ClientCalls.blockingUnaryCall(grpc, echo, CallOptions.DEFAULT, "");
                netty.writeInbound("");
                sender.createProducer(sender.createQueue("orders")).send(sender.createMessage());
                quartz.triggerJob(JobKey.jobKey("nightly"));
                URI.create("http://127.0.0.1:" + http.getAddress().getPort()).toURL().openStream().close();
                onRecord();
                onOrder();
                onTime();
                SERVED.acquire(DOORS);
            }
            return 0;
        });
    }
}
