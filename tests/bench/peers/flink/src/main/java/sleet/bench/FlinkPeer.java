package sleet.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.lineage.DefaultKafkaDatasetFacet;
import org.apache.flink.connector.kafka.lineage.DefaultKafkaDatasetIdentifier;
import org.apache.flink.connector.kafka.lineage.KafkaDatasetFacet;
import org.apache.flink.connector.kafka.lineage.KafkaDatasetFacetProvider;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.KafkaSinkBuilder;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * The job on Flink, with JobManager and TaskManager in one JVM.
 *
 * <p>Readings are keyed by device, so source, rules and sink form one chain with no keyBy: no record is
 * serialized, copied or shuffled. Devices are heap objects in operator state, which is faster than keyed
 * state and restores at the same parallelism. Checkpoints go to local files.
 */
public final class FlinkPeer {
    private FlinkPeer() {}

    public static void main(String[] args) throws Exception {
        Settings settings = new Settings();
        Configuration config = configuration(settings);
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
        DataStream<ConsumerRecord<byte[], byte[]>> input =
                env.fromSource(source(settings), WatermarkStrategy.noWatermarks(), "input").uid("input");
        DataStream<Output> outputs = settings.countsWords ? FlinkWordCount.of(input)
                : input.flatMap(new RulesFunction(), new GenericTypeInfo<>(Output.class)).uid("rules");
        outputs.sinkTo(sink(settings)).uid("outputs");
        JobGraph job = env.getStreamGraph().getJobGraph();
        latestCheckpoint(Path.of(settings.stateDirectory)).ifPresent(
                path -> job.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(path.toString())));

        MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config).setNumSlotsPerTaskManager(settings.threads).withRandomPorts().build());
        cluster.start();
        JobID id = cluster.submitJob(job).get().getJobID();
        cluster.requestJobResult(id).thenAccept(result -> {
            result.getSerializedThrowable().ifPresent(Throwable::printStackTrace);
            Runtime.getRuntime().halt(1);
        });
        if (Progress.followBacklog()) {
            cluster.triggerCheckpoint(id);
        }
        Thread.currentThread().join();
    }

    private static Configuration configuration(Settings settings) {
        Configuration config = new Configuration();
        config.setString("parallelism.default", String.valueOf(settings.threads));
        config.setString("pipeline.object-reuse", "true");
        config.setString("pipeline.auto-watermark-interval", "0");
        config.setString("restart-strategy.type", "none");
        config.setString("execution.checkpointing.interval", settings.commitMs + "ms");
        config.setString("execution.checkpointing.mode", settings.exactlyOnce ? "EXACTLY_ONCE" : "AT_LEAST_ONCE");
        config.setString("execution.checkpointing.dir", Path.of(settings.stateDirectory).toUri().toString());
        config.setString("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
        // Uncompressed operator state is read back one byte per system call.
        config.setString("execution.checkpointing.snapshot-compression",
                String.valueOf(settings.goal == Settings.Goal.RECOVERY));
        // A single chain exchanges nothing, and these buffers are allocated up front.
        String network = settings.countsWords ? "16mb" : "1mb";
        config.setString("taskmanager.memory.network.min", network);
        config.setString("taskmanager.memory.network.max", network);
        config.setString("rest.bind-address", "127.0.0.1");
        config.setString("jobmanager.bind-host", "127.0.0.1");
        config.setString("taskmanager.bind-host", "127.0.0.1");
        return config;
    }

    private static KafkaSource<ConsumerRecord<byte[], byte[]>> source(Settings settings) {
        KafkaSourceBuilder<ConsumerRecord<byte[], byte[]>> builder =
                KafkaSource.<ConsumerRecord<byte[], byte[]>>builder()
                        .setBootstrapServers(settings.brokers)
                        .setTopics(settings.input)
                        .setGroupId(settings.group)
                        .setStartingOffsets(OffsetsInitializer.earliest())
                        .setProperty("commit.offsets.on.checkpoint", "false")
                        .setProperty("register.consumer.metrics", "false")
                        .setDeserializer(new Unparsed());
        settings.consumerTuning().forEach((name, value) -> builder.setProperty(name, value.toString()));
        return builder.build();
    }

    /** One sink for all topics, so that a checkpoint takes one transaction per subtask. */
    private static KafkaSink<Output> sink(Settings settings) {
        KafkaSinkBuilder<Output> builder = KafkaSink.<Output>builder()
                .setBootstrapServers(settings.brokers)
                .setRecordSerializer(new OutputSerializer(settings))
                .setDeliveryGuarantee(
                        settings.exactlyOnce ? DeliveryGuarantee.EXACTLY_ONCE : DeliveryGuarantee.AT_LEAST_ONCE)
                .setTransactionalIdPrefix(settings.group)
                .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
                .setProperty("transaction.timeout.ms", "600000")
                .setProperty("register.producer.metrics", "false");
        settings.producerTuning().forEach((name, value) -> builder.setProperty(name, value.toString()));
        return builder.build();
    }

    /** Stands in for a high-availability service, which would hand a new JobManager the same path. */
    private static Optional<Path> latestCheckpoint(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.endsWith("_metadata")).map(Path::getParent).max(Comparator.comparingLong(
                    checkpoint -> Long.parseLong(checkpoint.getFileName().toString().substring("chk-".length()))));
        }
    }

    private static final class Unparsed implements KafkaRecordDeserializationSchema<ConsumerRecord<byte[], byte[]>> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<ConsumerRecord<byte[], byte[]>> out) {
            out.collect(record);
        }

        @Override
        public TypeInformation<ConsumerRecord<byte[], byte[]>> getProducedType() {
            return TypeInformation.of(new TypeHint<>() {});
        }
    }

    /** Pooled transactional ids need the sink's topics named up front. */
    private record OutputSerializer(Settings settings)
            implements KafkaRecordSerializationSchema<Output>, KafkaDatasetFacetProvider {
        @Override
        public ProducerRecord<byte[], byte[]> serialize(Output output, KafkaSinkContext context, Long timestamp) {
            return output.toRecord(settings);
        }

        @Override
        public Optional<KafkaDatasetFacet> getKafkaDatasetFacet() {
            List<String> topics = settings.outputs().stream().map(settings::topic).toList();
            return Optional.of(new DefaultKafkaDatasetFacet(DefaultKafkaDatasetIdentifier.ofTopics(topics)));
        }
    }
}
