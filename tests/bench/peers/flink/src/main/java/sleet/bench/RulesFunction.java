package sleet.bench;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The rules over checkpointed operator state. It prints the offsets of each completed checkpoint for the
 * driver, because an idle Kafka source takes 10 s to copy them to the broker.
 */
final class RulesFunction extends RichFlatMapFunction<ConsumerRecord<byte[], byte[]>, Output>
        implements CheckpointedFunction, CheckpointListener {
    private final NavigableMap<Long, long[]> offsetsByCheckpoint = new TreeMap<>();
    private long[] offsets = {};
    private transient DeviceMap devices;
    private transient Rules rules;
    private transient ListState<byte[]> saved;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        saved = context.getOperatorStateStore()
                .getListState(new ListStateDescriptor<>("devices", BytePrimitiveArraySerializer.INSTANCE));
        devices = new DeviceMap();
        saved.get().forEach(devices::restore);
        rules = new Rules(devices);
    }

    @Override
    public void flatMap(ConsumerRecord<byte[], byte[]> record, Collector<Output> out) {
        rules.process(record.key(), record.value(), out::collect);
        if (record.partition() >= offsets.length) {
            offsets = Arrays.copyOf(offsets, record.partition() + 1);
        }
        offsets[record.partition()] = record.offset() + 1;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        saved.update(devices.snapshot());
        offsetsByCheckpoint.put(context.getCheckpointId(), offsets.clone());
    }

    @Override
    public void notifyCheckpointComplete(long id) {
        long[] covered = offsetsByCheckpoint.get(id);
        if (covered != null) {
            System.out.println("bench: offsets " + Arrays.toString(covered));
        }
        offsetsByCheckpoint.headMap(id, true).clear();
    }
}
