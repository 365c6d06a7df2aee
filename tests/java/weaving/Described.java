package weaving;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** A class with something of everything that matching reads. */
@Described.Mark(words = {"a", "b"}, nested = @Retention(RetentionPolicy.CLASS))
@Deprecated
public final class Described implements Comparable<Described> {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Mark {
        String[] words() default {};

        Retention nested() default @Retention(RetentionPolicy.SOURCE);
    }

    @Mark
    @Override
    public int compareTo(Described other) {
        switch (other.hashCode()) {
            case 1:
            case 2:
            case 3:
                return 1;
            default:
                return "a".equals(other.toString()) ? 0 : -1;
        }
    }

    private native void größe𝒳();
}
