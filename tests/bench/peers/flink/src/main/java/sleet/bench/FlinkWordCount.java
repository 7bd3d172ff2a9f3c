package sleet.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Word count as local and global aggregation. Both stages hold their counts back until a checkpoint's
 * barrier, so a word is shuffled once per source subtask, and published once, per checkpoint.
 */
final class FlinkWordCount {
    private static final TypeInformation<Tuple2<String, Long>> COUNT = Types.TUPLE(Types.STRING, Types.LONG);

    private FlinkWordCount() {}

    static DataStream<Output> of(DataStream<ConsumerRecord<byte[], byte[]>> sentences) {
        DataStream<Tuple2<String, Long>> sums = sentences
                .transform("split", COUNT, new Splitter())
                .keyBy(count -> count.f0, Types.STRING)
                .transform("merge", COUNT, new Merger());
        return DataStreamUtils.reinterpretAsKeyedStream(sums, count -> count.f0, Types.STRING)
                .reduce((total, more) -> Tuple2.of(total.f0, total.f1 + more.f1))
                .map(total -> new Output(Output.Kind.COUNTS, total.f0.getBytes(UTF_8),
                        WordCounter.encode(total.f0, total.f1), null), new GenericTypeInfo<>(Output.class));
    }

    private abstract static class Bundler<T> extends AbstractStreamOperator<Tuple2<String, Long>>
            implements OneInputStreamOperator<T, Tuple2<String, Long>> {
        transient WordCounter counter;

        @Override
        public void open() {
            counter = new WordCounter();
        }

        @Override
        public void prepareSnapshotPreBarrier(long checkpoint) {
            counter.drain((word, count) -> output.collect(new StreamRecord<>(Tuple2.of(word, count))));
        }
    }

    private static final class Splitter extends Bundler<ConsumerRecord<byte[], byte[]>> {
        private final OffsetReport offsets = new OffsetReport();

        @Override
        public void processElement(StreamRecord<ConsumerRecord<byte[], byte[]>> element) {
            counter.addSentence(element.getValue().value());
            offsets.processed(element.getValue());
        }

        @Override
        public void prepareSnapshotPreBarrier(long checkpoint) {
            super.prepareSnapshotPreBarrier(checkpoint);
            offsets.checkpointBegun(checkpoint);
        }

        @Override
        public void notifyCheckpointComplete(long checkpoint) throws Exception {
            super.notifyCheckpointComplete(checkpoint);
            offsets.checkpointCompleted(checkpoint);
        }
    }

    private static final class Merger extends Bundler<Tuple2<String, Long>> {
        @Override
        public void processElement(StreamRecord<Tuple2<String, Long>> element) {
            counter.add(element.getValue().f0, element.getValue().f1);
        }
    }
}
