package sleet.bench;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** What the driver passes as bench.* system properties, and the Kafka client tuning all peers share. */
public final class Settings implements Serializable {
    /** What the run measures. Each peer is tuned for that alone. */
    public enum Goal { THROUGHPUT, LATENCY, RECOVERY, FOOTPRINT }

    /** Readings in either encoding, or sentences for word count. */
    public enum Format { JSON, AVRO, SENTENCES }

    static final Format FORMAT = Format.valueOf(property("format").toUpperCase(Locale.ROOT));

    public final boolean countsWords = FORMAT == Format.SENTENCES;
    public final String brokers = property("brokers");
    public final String input = property("input");
    public final String group = property("group");
    public final String stateDirectory = property("state");
    public final boolean exactlyOnce = Boolean.parseBoolean(property("exactly-once"));
    public final int commitMs = Integer.parseInt(property("commit-ms"));
    public final int threads = Integer.parseInt(property("threads"));
    public final Goal goal = Goal.valueOf(property("goal").toUpperCase(Locale.ROOT));

    private final String outputStem = property("outputs");
    private final String[] topics = Arrays.stream(Output.Kind.values())
            .map(kind -> outputStem + "-" + kind.name().toLowerCase(Locale.ROOT))
            .toArray(String[]::new);

    public List<Output.Kind> outputs() {
        return countsWords ? List.of(Output.Kind.COUNTS)
                : List.of(Output.Kind.ALERTS, Output.Kind.AVERAGES, Output.Kind.REJECTS);
    }

    public String topic(Output.Kind kind) {
        return topics[kind.ordinal()];
    }

    /** CRC checks are off, as they are by default in librdkafka. */
    public Map<String, Object> consumerTuning() {
        return Map.of(
                "isolation.level", "read_committed",
                "check.crcs", "false",
                "enable.metrics.push", false,
                "max.poll.records", goal == Goal.THROUGHPUT ? "5000" : "1000",
                "receive.buffer.bytes", "-1");
    }

    public Map<String, Object> producerTuning() {
        boolean urgent = goal == Goal.LATENCY || goal == Goal.RECOVERY;
        return Map.of(
                "enable.metrics.push", false,
                "linger.ms", urgent ? "5" : "100",
                "batch.size", goal == Goal.THROUGHPUT ? "262144" : "16384",
                // Back-to-back transactions wait this long whenever the last one is still completing.
                "retry.backoff.ms", urgent ? "2" : "100",
                "send.buffer.bytes", "-1");
    }

    private static String property(String name) {
        return Objects.requireNonNull(System.getProperty("bench." + name), "missing -Dbench." + name);
    }
}
