package throwing;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import work.Driver;

/** Reaches one method through a bridge, through reflection, and through two proxies with interceptors. */
public final class Callers {
    static final class Target implements Consumer<String> {
        @Override
        public void accept(String text) {}
    }

    static Object intercept(Object next, Method method, Object[] arguments) throws Exception {
        return method.invoke(next, arguments);
    }

    @SuppressWarnings("unchecked")
    static Consumer<String> proxy(Consumer<String> next) {
        InvocationHandler handler = (proxy, method, arguments) -> intercept(next, method, arguments);
        Class<?>[] interfaces = {Consumer.class};
        return (Consumer<String>) Proxy.newProxyInstance(Callers.class.getClassLoader(), interfaces, handler);
    }

    static void bridged(Consumer<String> target) {
        target.accept("");
    }

    static void reflective(Target target) throws Exception {
        Target.class.getMethod("accept", String.class).invoke(target, "");
    }

    static void proxied(Consumer<String> proxy) {
        proxy.accept("");
    }

    public static void main(String[] args) throws Exception {
        Target target = new Target();
        Consumer<String> proxy = proxy(proxy(target));
        Driver.serve(Callers.class, () -> {
            // Older JDKs generate an accessor after 15 reflective calls.
            for (int i = 0; i < 40; i++) {
                bridged(target);
                reflective(target);
                proxied(proxy);
            }
            return 0;
        });
    }
}
