package values;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import work.Driver;

/** Deploys one application three times, each in a loader of its own, and keeps all of them. */
public final class Redeployed {
    private static final List<IntConsumer> DEPLOYMENTS = new ArrayList<>();

    public static final class Config {
        static int version;
    }

    public static final class App implements IntConsumer {
        @Override
        public void accept(int version) {
            // The third never loads its Config.
            if (version < 3) Config.version = version;
            serve(version);
            Library.help(version);
        }

        static void serve(int version) {}
    }

    /** The deployments share it. */
    public static final class Library {
        public static void help(int version) {}
    }

    static final class Deployment extends URLClassLoader {
        Deployment() {
            super(new URL[] {Redeployed.class.getProtectionDomain().getCodeSource().getLocation()});
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            boolean isOwn = name.endsWith("$App") || name.endsWith("$Config");
            return isOwn ? findClass(name) : super.loadClass(name, resolve);
        }
    }

    private Redeployed() {}

    static long round() {
        for (int i = 0; i < DEPLOYMENTS.size(); i++) DEPLOYMENTS.get(i).accept(i + 1);
        return 0;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3; i++) {
            Class<?> app = new Deployment().loadClass("values.Redeployed$App");
            DEPLOYMENTS.add((IntConsumer) app.getConstructor().newInstance());
        }
        round();
        // Driver would load the nested classes of the class that it is given.
        Driver.serve(Driver.class, Redeployed::round);
    }
}
