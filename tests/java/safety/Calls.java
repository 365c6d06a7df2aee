package safety;

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import work.Driver;

/** {@code Calls FOLDER...}: a round calls each method of the class {@code Made} in each folder. */
public final class Calls {
    private Calls() {}

    public static void main(String[] folders) throws Exception {
        List<Method> methods = new ArrayList<>();
        for (String folder : folders) {
            ClassLoader loader = new URLClassLoader(new URL[] {new File(folder).toURI().toURL()});
            for (Method method : loader.loadClass("Made").getDeclaredMethods()) methods.add(method);
        }
        Driver.serve(Calls.class, () -> {
            long sum = 0;
            for (Method method : methods) sum += (Integer) method.invoke(null);
            return sum;
        });
    }
}
