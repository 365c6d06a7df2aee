package explore;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import work.Driver;

/**
 * Three threads, "teller-1" to "teller-3", each serve once a round. True answers for one of them:
 * <pre>
 * serve 1
 *   open 1                waits for the Vault, which main holds until all three are blocked
 *   Savings.init 1 - Account.init 1
 *   pay 1
 *     deposit 50, withdraw 50, in turn; every tenth withdrawal throws Overdrawn
 *   count 1 - tick        as often as the argument says, or 40 times
 *   file 1 - Receipt.init 20       they go into a new list in the static list FILED
 * </pre>
 */
public final class Bank {
    static final List<List<Receipt>> FILED = new ArrayList<>(Collections.nCopies(3, null));
    static final Vault VAULT = new Vault();
    static final Overdrawn OVERDRAWN = new Overdrawn();
    /** Makes stripes, and the gaps between them, wide enough to point at. */
    static final long PAUSE = 500_000;
    static int ticks;

    private Bank() {}

    static final class Vault {
        int opened;
    }

    static class Account {
        long cents;

        void deposit(int amount) {
            LockSupport.parkNanos(PAUSE);
            cents += amount;
        }

        void withdraw(int turn) throws Overdrawn {
            LockSupport.parkNanos(PAUSE);
            if (turn % 10 == 9) throw OVERDRAWN;
            cents -= 1;
        }
    }

    static final class Savings extends Account {}

    static final class Receipt {}

    static final class Overdrawn extends Exception {
        private static final long serialVersionUID = 1;
    }

    static void serve(int teller) {
        open();
        pay(new Savings());
        count();
        file(teller);
    }

    static void open() {
        synchronized (VAULT) {
            VAULT.opened++;
        }
    }

    static void pay(Account account) {
        for (int turn = 0; turn < 50; turn++) {
            account.deposit(turn);
            LockSupport.parkNanos(PAUSE);
            try {
                account.withdraw(turn);
            } catch (Overdrawn e) {
                account.cents = 0; // </script><img src=x> stays text
            }
        }
    }

    static void count() {
        for (int i = 0; i < ticks; i++) tick();
    }

    static void tick() {}

    static void file(int teller) {
        List<Receipt> receipts = new ArrayList<>();
        for (int i = 0; i < 20; i++) receipts.add(new Receipt());
        FILED.set(teller - 1, receipts);
    }

    static long round() throws InterruptedException {
        List<Thread> tellers = new ArrayList<>();
        synchronized (VAULT) {
            for (int i = 1; i <= 3; i++) {
                int teller = i;
                Thread thread = new Thread(() -> serve(teller), "teller-" + i);
                tellers.add(thread);
                thread.start();
                while (!isAtVault(thread)) Thread.sleep(1);
            }
        }
        for (Thread teller : tellers) teller.join();
        return 0;
    }

    static boolean isAtVault(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        boolean isOpening = stack.length > 0 && stack[0].getMethodName().equals("open");
        return isOpening && thread.getState() == Thread.State.BLOCKED;
    }

    public static void main(String[] args) throws Exception {
        ticks = args.length > 0 ? Integer.parseInt(args[0]) : 40;
        Driver.serve(Bank.class, Bank::round);
    }
}
