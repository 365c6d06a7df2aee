package java.lang.invoke;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The agent renames it to the JDK's own Stable, which lets the JIT fold an array's elements. */
@Retention(RetentionPolicy.RUNTIME)
@interface StandInStable {}
