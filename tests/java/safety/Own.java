package safety;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.IntSupplier;
import java.util.function.Predicate;

/** Defines one class itself, and passes the names that it allows to its parent. It locks itself to load. */
final class Own extends ClassLoader {
    private final String own;
    private final Predicate<String> allows;

    Own(ClassLoader parent, String own, Predicate<String> allows) {
        super(parent);
        this.own = own;
        this.allows = allows;
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.equals(own)) {
            if (!allows.test(name)) throw new ClassNotFoundException(name);
            return super.loadClass(name, resolve);
        }
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        try (InputStream in = Own.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    /** Makes an instance of its class and calls it. */
    int run() {
        try {
            return ((IntSupplier) loadClass(own).getConstructor().newInstance()).getAsInt();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
