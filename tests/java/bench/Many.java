package bench;

import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.function.LongUnaryOperator;
import work.Driver;

/**
 * {@code Many C N}: defines C copies of Part00000, from Part00001 up. A round makes N calls, to each
 * in turn. Where this class is also the JVM's agent, a round instead retransforms all copies with a
 * transformer that changes nothing.
 */
public final class Many extends ClassLoader {
    private static Instrumentation instrumentation;
    private static Class<?>[] classes;
    private static LongUnaryOperator[] parts;
    private static long calls;

    private Many() {
        super(Many.class.getClassLoader());
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static long round() throws Exception {
        if (instrumentation != null) return retransform();
        long x = 1;
        for (long call = 0; call < calls; call++) x = parts[(int) (call % parts.length)].applyAsLong(x);
        return x;
    }

    private static long retransform() throws Exception {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return null;
            }
        }, true);
        instrumentation.retransformClasses(classes);
        return classes.length;
    }

    public static void main(String[] args) throws Exception {
        classes = new Class<?>[Integer.parseInt(args[0])];
        parts = new LongUnaryOperator[classes.length];
        calls = Long.parseLong(args[1]);
        String template;
        try (InputStream in = Many.class.getResourceAsStream("Part00000.class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            template = new String(bytes, StandardCharsets.ISO_8859_1);
        }
        Many loader = new Many();
        for (int copy = 0; copy < classes.length; copy++) {
            String renamed = template.replace("Part00000", String.format("Part%05d", copy + 1));
            byte[] bytes = renamed.getBytes(StandardCharsets.ISO_8859_1);
            classes[copy] = loader.defineClass(null, bytes, 0, bytes.length);
            parts[copy] = (LongUnaryOperator) classes[copy].getConstructor().newInstance();
        }
        Driver.serve(Many.class, Many::round);
    }
}
