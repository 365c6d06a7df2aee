package weaving;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** Runs `synchronized` blocks from several compilers, so that -Xcomp compiles them. */
public final class Locking {
    private static int count;

    private Locking() {}

    static int nested(Object outer, Object inner, String text) {
        synchronized (outer) {
            try {
                synchronized (inner) {
                    if (text.isEmpty()) {
                        return new int[count].length;
                    }
                    count += Integer.parseInt(new String(text));
                }
            } catch (NumberFormatException swallowed) {
                return -1;
            } finally {
                count++;
            }
        }
        return count;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        nested("outer", "inner", "1");

        Class<?> function = Class.forName("kotlin.jvm.functions.Function0");
        Class<?>[] interfaces = {function};
        Object one = Proxy.newProxyInstance(function.getClassLoader(), interfaces, (p, m, a) -> 1);
        Object lazy = open(Class.forName("kotlin.LazyKt"), "lazy", function).invoke(null, one);
        open(lazy.getClass(), "getValue").invoke(lazy);

        Class.forName("scala.util.Properties").getMethod("isWin").invoke(null);
    }

    private static Method open(Class<?> owner, String name, Class<?>... parameters)
            throws NoSuchMethodException {
        Method method = owner.getMethod(name, parameters);
        method.setAccessible(true);
        return method;
    }
}
