package sleet.bench;

import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/**
 * The Kafka spout, plus an acked empty tuple each second that keeps batches moving once input ends.
 *
 * <p>Storm's flush can publish just part of a batch, and then leaves the rest until another tuple goes the
 * same way. A heartbeat goes every way: to the bolts, to an acker from both, and back to the spout.
 */
final class HeartbeatSpout extends KafkaSpout<byte[], byte[]> {
    static final String STREAM = "heartbeat";
    private static final long PERIOD_MS = 1000;

    private transient long dueMs;

    HeartbeatSpout(KafkaSpoutConfig<byte[], byte[]> config) {
        super(config);
    }

    @Override
    public void nextTuple() {
        long nowMs = System.currentTimeMillis();
        if (nowMs >= dueMs) {
            dueMs = nowMs + PERIOD_MS;
            collector.emit(STREAM, new Values(), STREAM);
        }
        super.nextTuple();
    }

    @Override
    public void ack(Object id) {
        if (!STREAM.equals(id)) {
            super.ack(id);
        }
    }

    @Override
    public void fail(Object id) {
        if (!STREAM.equals(id)) {
            super.fail(id);
        }
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        super.declareOutputFields(declarer);
        declarer.declareStream(STREAM, new Fields());
    }
}
