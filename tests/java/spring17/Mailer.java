package spring17;

import org.springframework.aop.framework.ProxyFactory;

/** Two senders, each behind one of the JDK's proxies, as Spring makes them without {@code proxyTargetClass}. */
public interface Mailer {
    Mailer SMTP = (Mailer) new ProxyFactory(new Smtp()).getProxy();
    Mailer SILENT = (Mailer) new ProxyFactory((Mailer) () -> 0).getProxy();

    int send();

    final class Smtp implements Mailer {
        @Override
        public int send() {
            return 1;
        }
    }
}
