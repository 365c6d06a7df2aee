//! Module: where frameworks hand work to an application, which is what `:entry` stands for.
//!
//! To change the lists, save `jscript show entry` as entry.rhai in a folder on JSCRIPT_PATH.

import "idle" as idle;
import "frames" as frames;

const ENTRY_POINTS = [
    // Servlets, with their filters.
    "+javax.servlet.FilterChain.doFilter, +javax.servlet.Servlet.service",
    "+jakarta.servlet.FilterChain.doFilter, +jakarta.servlet.Servlet.service",
    // Spring MVC and WebFlux. @GetMapping and its kin carry @RequestMapping.
    "@org.springframework.web.bind.annotation.RequestMapping, !*.<init>, !*.lambda$*",
    "+org.springframework.web.servlet.function.HandlerFunction.handle, !org.springframework.web.*",
    "+org.springframework.web.reactive.function.server.HandlerFunction.handle, !org.springframework.web.*",
    // Other HTTP servers. @GET and its kin carry @HttpMethod.
    "@javax.ws.rs.HttpMethod, @jakarta.ws.rs.HttpMethod",
    "+com.sun.net.httpserver.HttpHandler.handle",
    // Netty, less its codecs and the frameworks and clients that are built on it.
    `+io.netty.channel.ChannelInboundHandler.channelRead, +io.netty.channel.SimpleChannelInboundHandler.channelRead0,
    !io.netty.*, !reactor.*, !io.grpc.*, !io.lettuce.*, !org.redisson.*, !com.datastax.*, !com.mongodb.*,
    !io.r2dbc.*, !software.amazon.*, !org.asynchttpclient.*`,
    // gRPC.
    "+io.grpc.stub.ServerCalls$UnaryRequestMethod.invoke, +io.grpc.stub.ServerCalls$StreamingRequestMethod.invoke",
    // Messages.
    "@org.springframework.kafka.annotation.KafkaListener, !*.<init>, !*.lambda$*",
    "+org.springframework.kafka.listener.GenericMessageListener.onMessage",
    "+org.apache.kafka.streams.processor.api.Processor.process",
    "@org.springframework.jms.annotation.JmsListener",
    "+javax.jms.MessageListener.onMessage, +jakarta.jms.MessageListener.onMessage",
    "@org.springframework.amqp.rabbit.annotation.RabbitListener, !*.<init>, !*.lambda$*",
    "@org.eclipse.microprofile.reactive.messaging.Incoming",
    // Scheduled jobs.
    "@org.springframework.scheduling.annotation.Scheduled, @io.quarkus.scheduler.Scheduled",
    "@javax.ejb.Schedule, @jakarta.ejb.Schedule, +org.quartz.Job.execute",
];

// The search traces all of these that hold time, and other classes only at their turning points.
const OWN = frames::OWN;

// Where no entry point is called, the search starts from the threads that have none of these frames.
const IDLE = idle::WAITING_FOR_WORK.keys() + frames::IDLE.keys() + [
    "java.util.concurrent.ArrayBlockingQueue.take",
    "java.util.concurrent.LinkedBlockingQueue.take",
    "java.util.concurrent.LinkedBlockingDeque.takeFirst",
    "java.util.concurrent.LinkedTransferQueue.take",
    "java.util.concurrent.PriorityBlockingQueue.take",
    "java.util.concurrent.SynchronousQueue.take",
    "java.util.concurrent.DelayQueue.take",
    "java.io.FileInputStream.readBytes",
    "java.lang.ref.ReferenceQueue.remove",
    "org.apache.kafka.clients.consumer.KafkaConsumer.poll",
];
