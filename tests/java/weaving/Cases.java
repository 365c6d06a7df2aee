package weaving;

import java.lang.reflect.InvocationTargetException;

/** Calls each `Class.method` named, and prints what it returns or throws. */
public final class Cases {
    private Cases() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        for (String name : args) {
            int dot = name.lastIndexOf('.');
            Class<?> owner = Class.forName(name.substring(0, dot));
            try {
                System.out.println("= " + owner.getMethod(name.substring(dot + 1)).invoke(null));
            } catch (InvocationTargetException thrown) {
                System.out.println("! " + thrown.getCause());
            }
            Log.failAt = "";
        }
    }
}
