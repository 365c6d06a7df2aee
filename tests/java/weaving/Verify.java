package weaving;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.stream.Stream;

/** Has the JVM verify every class in a folder, and prints a verdict on each. */
public final class Verify {
    private Verify() {}

    public static void main(String[] args) throws IOException {
        Path folder = Paths.get(args[0]);
        StringBuilder verdicts = new StringBuilder();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
                Stream<Path> files = Files.walk(folder)) {
            files.map(file -> folder.relativize(file).toString())
                    .filter(file -> file.endsWith(".class") && !file.startsWith("META-INF"))
                    .map(file -> file.substring(0, file.lastIndexOf('.')).replace('/', '.'))
                    .forEach(name -> verdicts.append(verdict(name, loader)).append('\n'));
        }
        System.out.print(verdicts);
    }

    private static String verdict(String name, ClassLoader loader) {
        try {
            // Reflection links a class, and so verifies it, without initialising it.
            Class.forName(name, false, loader).getConstructors();
            return "accepted " + name;
        } catch (NoClassDefFoundError | SecurityException missingOrSealed) {
            return "unresolved " + name;
        } catch (LinkageError | ClassNotFoundException error) {
            return "rejected " + name + ": " + error;
        }
    }
}
