package sleet.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * The job on Kafka Streams' Processor API, with no repartition.
 *
 * <p>State is an in-memory store with a changelog, behind a record cache large enough that a device is
 * logged once per commit. Live objects in front of the store save its read and the deserializing.
 */
public final class StreamsPeer {
    private static final String STORE = "devices";

    private StreamsPeer() {}

    public static void main(String[] args) throws InterruptedException {
        Settings settings = new Settings();
        Topology topology = settings.countsWords ? StreamsWordCount.of(settings) : rules(settings);
        KafkaStreams streams = new KafkaStreams(topology, properties(settings));
        streams.setUncaughtExceptionHandler(error -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        });
        streams.start();
        Progress.followBacklog();
    }

    private static Topology rules(Settings settings) {
        Topology topology = new Topology()
                .addSource("readings", settings.input)
                .addProcessor("rules", RulesProcessor::new, "readings")
                .addStateStore(Stores.keyValueStoreBuilder(
                        Stores.inMemoryKeyValueStore(STORE), Serdes.ByteArray(), Serdes.ByteArray())
                        .withCachingEnabled(), "rules")
                .addStateStore(new BareStore.Builder(ProcessIdKeeper::new), "rules");
        for (Output.Kind kind : settings.outputs()) {
            topology.addSink(kind.name(), settings.topic(kind), "rules");
        }
        return topology;
    }

    private static Properties properties(Settings settings) {
        Properties config = new Properties();
        config.put("application.id", settings.group);
        config.put("bootstrap.servers", settings.brokers);
        config.put("state.dir", settings.stateDirectory);
        config.put("processing.guarantee", settings.exactlyOnce ? "exactly_once_v2" : "at_least_once");
        config.put("commit.interval.ms", settings.commitMs);
        config.put("num.stream.threads", settings.threads);
        config.put("default.key.serde", Serdes.ByteArraySerde.class);
        config.put("default.value.serde", Serdes.ByteArraySerde.class);
        config.put("statestore.cache.max.bytes", 1L << 30);
        config.put("buffered.records.per.partition", 20_000);
        config.put("max.task.idle.ms", -1);
        config.put("enable.metrics.push", false);
        // A commit that falls due waits for the poll to return.
        config.put("poll.ms", Math.max(1, settings.commitMs / 10));
        config.put(StreamsConfig.mainConsumerPrefix("group.instance.id"), settings.group);
        // A thread that joined first learns of the rebalance from a heartbeat.
        if (settings.goal != Settings.Goal.FOOTPRINT) {
            config.put(StreamsConfig.mainConsumerPrefix("heartbeat.interval.ms"), 200);
        }
        config.put(StreamsConfig.producerPrefix("transaction.timeout.ms"), 60_000);
        settings.consumerTuning().forEach((name, value) -> config.put(StreamsConfig.consumerPrefix(name), value));
        settings.producerTuning().forEach((name, value) -> config.put(StreamsConfig.producerPrefix(name), value));
        return config;
    }

    private static final class RulesProcessor implements Processor<byte[], byte[], byte[], byte[]>, Rules.Devices {
        private final Map<String, Device> live = new HashMap<>();
        private final Rules rules = new Rules(this);
        private ProcessorContext<byte[], byte[]> context;
        private KeyValueStore<byte[], byte[]> store;

        @Override
        public void init(ProcessorContext<byte[], byte[]> context) {
            this.context = context;
            store = context.getStateStore(STORE);
            live.clear();
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            rules.process(record.key(), record.value(), output -> context.forward(
                    new Record<>(output.key(), output.value(), record.timestamp(), new RecordHeaders(output.headers())),
                    output.kind().name()));
        }

        @Override
        public Device get(String id) {
            Device device = live.get(id);
            if (device == null) {
                byte[] saved = store.get(id.getBytes(UTF_8));
                device = saved == null ? new Device() : Device.readFrom(ByteBuffer.wrap(saved));
                live.put(id, device);
            }
            return device;
        }

        @Override
        public void changed(String id, Device device) {
            ByteBuffer bytes = ByteBuffer.allocate(Device.BYTES);
            device.writeTo(bytes);
            store.put(id.getBytes(UTF_8), bytes.array());
        }
    }
}
