package recorded;

import work.Driver;

/**
 * A round lists orders: as many times as the first argument says, each with as many queries as the
 * second. It logs in first. With a third argument, the last list waits for a line of input.
 */
public final class Orders {
    static long total;

    static boolean login(String user, String password) {
        return user.length() < password.length();
    }

    static void query(int id) {
        total += id;
    }

    static void cached() {}

    static void list(int queries, boolean waits) throws Exception {
        if (queries == 1) cached();
        for (int id = 0; id < queries; id++) query(id);
        if (waits) {
            System.out.println("waiting");
            System.in.read();
            query(0);
        }
    }

    public static void main(String[] args) throws Exception {
        int lists = Integer.parseInt(args[0]);
        int queries = Integer.parseInt(args[1]);
        Driver.serve(Orders.class, new Driver.Round() {
            @Override
            public long run() throws Exception {
                login("ada", "open-sesame");
                for (int i = 1; i <= lists; i++) list(queries, args.length > 2 && i == lists);
                return 0;
            }
        });
    }
}
