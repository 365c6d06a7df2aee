package java.lang.invoke;

import java.lang.reflect.Field;

/**
 * Lets the helper compile once for all JDKs. The agent renames it to the JDK's own Unsafe. All that
 * probes use of it is native there, so none of it can be traced.
 */
final class StandInUnsafe {
    static native StandInUnsafe getUnsafe();

    native long objectFieldOffset(Field field);

    native Object allocateInstance(Class<?> type) throws InstantiationException;

    native boolean getBoolean(Object base, long offset);

    native int getInt(Object base, long offset);

    native byte getByte(Object base, long offset);

    native Object getReference(Object base, long offset);

    native long getLong(Object base, long offset);

    native int getIntVolatile(Object base, long offset);

    native void putLong(Object base, long offset, long value);

    native boolean compareAndSetLong(Object base, long offset, long expected, long value);
}
