package sleet.bench;

import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/**
 * The job on Storm: its Kafka spout with acking on, and one bolt that does everything else.
 *
 * <p>It runs on the real clock in a LocalCluster: one worker, so no tuple is serialized, with ZooKeeper,
 * Nimbus and one supervisor in the same JVM. The driver leaves those daemons' threads out of the CPU
 * figure. Their memory is counted, and is less than the three more JVMs of a real cluster.
 */
public final class StormPeer {
    private StormPeer() {}

    public static void main(String[] args) throws Exception {
        Settings settings = new Settings();
        // A spout, a bolt and an acker keep two cores busy.
        int executors = Math.max(1, settings.threads / 2);
        TopologyBuilder topology = new TopologyBuilder();
        BoltDeclarer rules = topology.setBolt("rules", new RulesBolt(settings), executors)
                .fieldsGrouping("readings", new Fields("partition"));
        if (batches(settings)) {
            topology.setSpout("readings", new HeartbeatSpout(spoutConfig(settings)), executors);
            rules.allGrouping("readings", HeartbeatSpout.STREAM);
        } else {
            topology.setSpout("readings", new KafkaSpout<>(spoutConfig(settings)), executors);
        }

        LocalCluster cluster = new LocalCluster.Builder().withSupervisors(1).withPortsPerSupervisor(1)
                .withDaemonConf("supervisor.monitor.frequency.secs", 1).build();
        cluster.submitTopology("temperature", topologyConfig(settings, executors), topology.createTopology());
        Progress.followBacklog();
        Thread.currentThread().join();
    }

    private static boolean batches(Settings settings) {
        return settings.goal == Settings.Goal.THROUGHPUT;
    }

    private static KafkaSpoutConfig<byte[], byte[]> spoutConfig(Settings settings) {
        return new KafkaSpoutConfig.Builder<byte[], byte[]>(settings.brokers, settings.input)
                .setProp(settings.consumerTuning())
                .setProp("group.id", settings.group)
                .setProp("key.deserializer", ByteArrayDeserializer.class)
                .setProp("value.deserializer", ByteArrayDeserializer.class)
                .setProcessingGuarantee(KafkaSpoutConfig.ProcessingGuarantee.AT_LEAST_ONCE)
                .setOffsetCommitPeriodMs(settings.commitMs)
                .setRecordTranslator(record -> new Values(record.partition(), record.key(), record.value()),
                        new Fields("partition", "key", "value"))
                .build();
    }

    private static Map<String, Object> topologyConfig(Settings settings, int executors) {
        Config config = new Config();
        config.setNumWorkers(1);
        config.setNumAckers(executors);
        config.setNumEventLoggers(0);
        config.setMaxSpoutPending(20_000);
        config.setStatsSampleRate(0.0005);
        config.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
        config.put(Config.TOPOLOGY_SPOUT_RECVQ_SKIPS, 8);
        // The default strategy parks a thousand times before it sleeps, which burns CPU between batches.
        int sleepMs = settings.goal == Settings.Goal.FOOTPRINT ? 100 : 1;
        for (String waiter : new String[] {"spout", "bolt", "backpressure"}) {
            config.put("topology." + waiter + ".wait.progressive.level2.count", 0);
            config.put("topology." + waiter + ".wait.progressive.level3.sleep.millis", sleepMs);
        }
        if (batches(settings)) {
            config.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, 500);
            config.put(Config.TOPOLOGY_BATCH_FLUSH_INTERVAL_MILLIS, 50);
        }
        return config;
    }
}
