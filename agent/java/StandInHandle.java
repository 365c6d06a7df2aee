package java.lang.invoke;

/** The agent renames it to MethodHandle, which offers this only to its own package. */
final class StandInHandle {
    /** Jumps to the entry point's address with the arguments in their registers. It runs no Java code. */
    static native long linkToNative(long handle, long bus, long token, Object entryPoint);

    static native long linkToNative(Object entryPoint);
}
