package sleet.bench;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** Tells the driver when the warm-up and the backlog end, so that it can time what lies between. */
public final class Progress {
    /** Has one writer, so counting takes no atomic instruction. */
    static final class Counter {
        private final AtomicLong value = new AtomicLong();

        void increment() {
            value.setOpaque(value.getPlain() + 1);
        }
    }

    private static final long POLL_MS = 20;
    private static final List<Counter> COUNTERS = new CopyOnWriteArrayList<>();

    private Progress() {}

    static Counter newCounter() {
        Counter counter = new Counter();
        COUNTERS.add(counter);
        return counter;
    }

    /** Blocks until the backlog is processed. Returns false, at once, if the run has none. */
    public static boolean followBacklog() throws InterruptedException {
        Long backlog = Long.getLong("bench.backlog");
        if (backlog == null) {
            return false;
        }
        System.out.println("bench: warm " + await(Long.getLong("bench.warm-up")));
        System.out.println("bench: drained " + await(backlog));
        return true;
    }

    private static long await(long readings) throws InterruptedException {
        while (true) {
            long total = 0;
            for (Counter counter : COUNTERS) {
                total += counter.value.get();
            }
            if (total >= readings) {
                return total;
            }
            Thread.sleep(POLL_MS);
        }
    }
}
