package safety;

import work.Driver;

/** A round calls, once each, code from the Kotlin, Scala and Groovy compilers. It needs their libraries. */
public final class Languages {
    private Languages() {}

    static long round(Object script) throws Exception {
        Object kotlin = Class.forName("kotlin.text.Regex").getConstructor(String.class).newInstance("a+");
        Object scala = Class.forName("scala.math.BigInt").getMethod("apply", int.class).invoke(null, 7);
        return ("" + kotlin.getClass().getMethod("matches", CharSequence.class).invoke(kotlin, "aa")
                + scala.getClass().getMethod("pow", int.class).invoke(scala, 30)
                + script.getClass().getMethod("run").invoke(script)).hashCode();
    }

    public static void main(String[] args) throws Exception {
        Object shell = Class.forName("groovy.lang.GroovyShell").getConstructor().newInstance();
        String source = "class Pick extends Exception { Pick(x) { super(x) } }; new Pick('chosen').message";
        Object script = shell.getClass().getMethod("parse", String.class).invoke(shell, source);
        Driver.serve(Languages.class, () -> round(script));
    }
}
