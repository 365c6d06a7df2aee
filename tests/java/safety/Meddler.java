package safety;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.function.IntSupplier;
import work.Driver;

/**
 * A Java agent and its own target. It spoils every retransformation of {@code Stubborn}. A round
 * retransforms {@code Guests.Child} and its parent, which are not linked before the first, and
 * calls {@code Stubborn}, {@code Willing} and a lambda.
 */
public final class Meddler implements ClassFileTransformer {
    private static final int MAJOR_VERSION = 7;
    private static Instrumentation instrumentation;

    static final class Stubborn {
        static int get() {
            return 1;
        }
    }

    static final class Willing {
        static int get() {
            return 2;
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (old != Stubborn.class) return null;
        byte[] spoiled = bytes.clone();
        spoiled[MAJOR_VERSION] = 120;
        return spoiled;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        Stubborn.get();
        instrumentation.addTransformer(new Meddler(), true);
    }

    public static void main(String[] args) throws Exception {
        Class<?> child = Class.forName("safety.Guests$Child", false, Meddler.class.getClassLoader());
        IntSupplier lambda = () -> 3;
        Driver.serve(Meddler.class, () -> {
            instrumentation.retransformClasses(child, child.getSuperclass());
            return Stubborn.get() + Willing.get() + lambda.getAsInt();
        });
    }
}
