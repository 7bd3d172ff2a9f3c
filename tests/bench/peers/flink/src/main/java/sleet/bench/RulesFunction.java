package sleet.bench;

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

/** The rules over checkpointed operator state. */
final class RulesFunction extends RichFlatMapFunction<ConsumerRecord<byte[], byte[]>, Output>
        implements CheckpointedFunction, CheckpointListener {
    private final OffsetReport offsets = new OffsetReport();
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
        offsets.processed(record);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        saved.update(devices.snapshot());
        offsets.checkpointBegun(context.getCheckpointId());
    }

    @Override
    public void notifyCheckpointComplete(long id) {
        offsets.checkpointCompleted(id);
    }
}
