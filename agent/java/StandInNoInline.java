package java.lang.invoke;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The agent renames it to the JDK's own DontInline. */
@Retention(RetentionPolicy.RUNTIME)
@interface StandInNoInline {}
