package java.lang.invoke;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** The agent renames it to the JDK's own ForceInline. */
@Retention(RetentionPolicy.RUNTIME)
@interface StandInInline {}
