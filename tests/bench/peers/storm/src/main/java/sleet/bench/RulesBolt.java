package sleet.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.storm.Config;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.utils.TupleUtils;

/**
 * Applies the rules and publishes, acking a tuple once the broker has all its outputs.
 *
 * <p>State is a plain map that does not survive a restart. That is cheaper than any of Storm's state
 * backends, and keeps Storm out of the recovery scenario.
 */
final class RulesBolt extends BaseRichBolt {
    /** A tuple that waits for the broker. Only the producer's thread changes it. */
    private static final class Publication {
        final Tuple tuple;
        int unanswered;
        boolean failed;

        Publication(Tuple tuple, int outputs) {
            this.tuple = tuple;
            unanswered = outputs;
        }
    }

    private final Settings settings;
    private transient OutputCollector collector;
    private transient KafkaProducer<byte[], byte[]> producer;
    private transient Rules rules;
    private transient List<Output> outputs;
    /** The collector batches per thread, so acks are handed back to the bolt's own. */
    private transient Queue<Publication> answered;

    RulesBolt(Settings settings) {
        this.settings = settings;
    }

    @Override
    public void prepare(Map<String, Object> config, TopologyContext context, OutputCollector collector) {
        this.collector = collector;
        Map<String, Object> properties = new HashMap<>(settings.producerTuning());
        properties.put("bootstrap.servers", settings.brokers);
        producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
        rules = new Rules(new DeviceMap());
        outputs = new ArrayList<>();
        answered = new ConcurrentLinkedQueue<>();
    }

    @Override
    public void execute(Tuple tuple) {
        for (Publication done; (done = answered.poll()) != null; ) {
            if (done.failed) {
                collector.fail(done.tuple);
            } else {
                collector.ack(done.tuple);
            }
        }
        if (TupleUtils.isTick(tuple)) {
            return;
        }
        if (!HeartbeatSpout.STREAM.equals(tuple.getSourceStreamId())) {
            rules.process(tuple.getBinary(1), tuple.getBinary(2), outputs::add);
        }
        if (outputs.isEmpty()) {
            collector.ack(tuple);
        } else {
            publish(new Publication(tuple, outputs.size()));
        }
    }

    private void publish(Publication publication) {
        for (Output output : outputs) {
            producer.send(output.toRecord(settings), (metadata, error) -> {
                publication.failed |= error != null;
                if (--publication.unanswered == 0) {
                    answered.add(publication);
                }
            });
        }
        outputs.clear();
    }

    @Override
    public Map<String, Object> getComponentConfiguration() {
        return Map.of(Config.TOPOLOGY_TICK_TUPLE_FREQ_SECS, 1);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}
}
