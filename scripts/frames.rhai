//! Module: tells the application's frames from its libraries', and a wait's purpose from its mechanics.
//!
//! To change the lists, save `jscript show frames` as frames.rhai in a folder on JSCRIPT_PATH.

// For `frame`: all that is neither the JDK's nor a well-known library's. Unlike `:app`, it needs no
// main class, so it also works in an application server and on thread dumps.
const OWN = [
    `*, !javax.*, !jakarta.*, !kotlin.*, !kotlinx.*, !scala.*, !groovy.*, !clojure.*, !com.sun.*,
    !org.springframework.*, !org.apache.*, !org.eclipse.*, !org.jboss.*, !org.wildfly.*, !org.glassfish.*,
    !org.codehaus.*, !org.aspectj.*, !net.bytebuddy.*, !net.sf.cglib.*, !weblogic.*, !com.ibm.ws.*,
    !io.quarkus.*, !io.smallrye.*, !io.micronaut.*, !io.helidon.*, !io.ktor.*, !io.dropwizard.*, !io.javalin.*,
    !io.netty.*, !io.undertow.*, !org.xnio.*, !io.vertx.*, !io.grpc.*, !akka.*, !play.*,
    !reactor.*, !io.reactivex.*, !rx.*, !okhttp3.*, !okio.*, !retrofit2.*, !feign.*, !io.github.resilience4j.*,
    !org.hibernate.*, !org.mybatis.*, !com.baomidou.*, !org.jooq.*, !org.jdbi.*, !com.querydsl.*, !io.ebean.*,
    !org.jetbrains.exposed.*, !slick.*, !org.flywaydb.*, !liquibase.*, !org.quartz.*,
    !com.zaxxer.*, !io.agroal.*, !com.mchange.*, !com.alibaba.druid.*, !com.p6spy.*, !net.ttddyy.*, !com.arjuna.*,
    !org.h2.*, !org.hsqldb.*, !org.postgresql.*, !com.mysql.*, !org.mariadb.*, !org.sqlite.*, !oracle.*,
    !com.microsoft.sqlserver.*, !com.ibm.db2.*, !io.r2dbc.*, !com.mongodb.*, !com.datastax.*,
    !redis.clients.*, !io.lettuce.*, !org.redisson.*, !com.rabbitmq.*, !com.amazonaws.*, !software.amazon.*,
    !com.google.common.*, !com.google.inject.*, !com.google.gson.*, !com.google.protobuf.*, !com.fasterxml.*,
    !com.github.benmanes.*, !com.lmax.*, !org.slf4j.*, !ch.qos.logback.*,
    !io.micrometer.*, !com.codahale.*, !io.opentelemetry.*, !datadog.*, !com.newrelic.*, !io.sentry.*`,
    "org.springframework.samples.*",
];

// For a param whose default is "".
fn own(given) {
    if given == "" { OWN } else { given }
}

// How the frames begin that only carry out a wait.
const MECHANICS = [
    "java.util.concurrent.", "jdk.internal.misc.Unsafe.", "sun.misc.Unsafe.", "sun.nio.ch.",
    "java.lang.Object.wait", "java.lang.Thread.sleep", "java.lang.Thread.join",
    "java.lang.VirtualThread.park", "java.lang.VirtualThread.sleep", "java.lang.VirtualThread.yield",
    "java.lang.System$", "jdk.internal.vm.", "jdk.internal.misc.VirtualThreads.",
    "java.net.", "sun.security.ssl.", "java.io.BufferedInputStream.",
    "com.zaxxer.hikari.util.", "org.apache.commons.pool2.impl.LinkedBlockingDeque.",
    "org.apache.tomcat.dbcp.pool2.impl.LinkedBlockingDeque.", "org.apache.tomcat.jdbc.pool.FairBlockingQueue.",
    "org.apache.tomcat.util.threads.TaskQueue.", "org.eclipse.jetty.util.BlockingArrayQueue.",
];

// Among those, where a worker waits for work.
const IDLE = #{
    "java.util.concurrent.ThreadPoolExecutor.getTask": true,
    "java.util.concurrent.ForkJoinPool.awaitWork": true,
    "sun.nio.ch.Poller.subPollerLoop": true,
};

fn is_mechanics(frame) {
    if frame in IDLE { return false; }
    for start in MECHANICS {
        if frame.starts_with(start) { return true; }
    }
    false
}

// The innermost of `frames` that says what their thread does. If that is `own`, which is shown
// anyway, it is the method that `own` has called, such as `CompletableFuture.join`.
fn telling(frames, own) {
    for at in range(frames.len - 1, -1, -1) {
        let frame = frames[at];
        if is_mechanics(frame) { continue; }
        let is_own = own != () && (own == frame || own.starts_with(frame + ":"));
        let says_little = is_own || frame.starts_with("java.lang.Thread.run");
        return if says_little && at + 1 < frames.len { frames[at + 1] } else { frame };
    }
    frames[0]
}
