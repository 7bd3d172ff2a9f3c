package sleet.bench;

import java.io.Serializable;
import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Prints the offsets of each completed checkpoint for the driver, because an idle Kafka source takes 10 s to
 * copy them to the broker.
 */
final class OffsetReport implements Serializable {
    private final NavigableMap<Long, long[]> offsetsByCheckpoint = new TreeMap<>();
    private long[] offsets = {};

    void processed(ConsumerRecord<?, ?> record) {
        if (record.partition() >= offsets.length) {
            offsets = Arrays.copyOf(offsets, record.partition() + 1);
        }
        offsets[record.partition()] = record.offset() + 1;
    }

    void checkpointBegun(long id) {
        offsetsByCheckpoint.put(id, offsets.clone());
    }

    void checkpointCompleted(long id) {
        long[] covered = offsetsByCheckpoint.get(id);
        if (covered != null) {
            System.out.println("bench: offsets " + Arrays.toString(covered));
        }
        offsetsByCheckpoint.headMap(id, true).clear();
    }
}
