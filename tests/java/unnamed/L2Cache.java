import work.Driver;

/** In the unnamed package, with a name that reads like a descriptor and a hidden class's number. */
public final class L2Cache {
    private L2Cache() {}

    static long get() {
        return 1;
    }

    static long round() {
        return get() + get();
    }

    public static void main(String[] args) throws Exception {
        Driver.serve(L2Cache.class, L2Cache::round);
    }
}
