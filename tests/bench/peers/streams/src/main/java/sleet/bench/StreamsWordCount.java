package sleet.bench;

import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Word count with a combiner before the repartition topic. A word crosses that once per task and commit, and
 * the record cache publishes its total once per commit.
 */
final class StreamsWordCount {
    private StreamsWordCount() {}

    static Topology of(Settings settings) {
        StreamsBuilder builder = new StreamsBuilder();
        BareStore.Builder hook = new BareStore.Builder(CommitHook::new);
        builder.addStateStore(hook).<byte[], byte[]>stream(settings.input)
                .process(Combiner::new, hook.name())
                .groupByKey(Grouped.with("sums", Serdes.String(), Serdes.Long()))
                .reduce(Long::sum, Materialized.as(Stores.inMemoryKeyValueStore("totals")))
                .toStream()
                .mapValues(WordCounter::encode)
                .to(settings.topic(Output.Kind.COUNTS), Produced.with(Serdes.String(), Serdes.ByteArray()));
        return builder.build();
    }

    /** Streams flushes its caches inside each transaction, which is what keeps the combiner exactly once. */
    private static final class CommitHook extends BareStore implements CachedStateStore<Void, Void> {
        private Runnable beforeCommit = () -> {};

        @Override
        public void flushCache() {
            beforeCommit.run();
        }

        @Override
        public void clearCache() {}

        @Override
        public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
            return false;
        }

        @Override
        public boolean persistent() {
            return false;
        }
    }

    private static final class Combiner implements Processor<byte[], byte[], String, Long> {
        private final WordCounter counter = new WordCounter();

        @Override
        public void init(ProcessorContext<String, Long> given) {
            InternalProcessorContext<String, Long> context = (InternalProcessorContext<String, Long>) given;
            ProcessorNode<?, ?, ?, ?> node = context.currentNode();
            CommitHook hook = context.getStateStore(CommitHook.class.getSimpleName());
            hook.beforeCommit = () -> {
                long now = context.currentSystemTimeMs();
                context.setCurrentNode(node);
                context.setRecordContext(new ProcessorRecordContext(now, -1, -1, null, new RecordHeaders()));
                counter.drain((word, count) -> context.forward(new Record<>(word, count, now)));
                context.setCurrentNode(null);
            };
        }

        @Override
        public void process(Record<byte[], byte[]> record) {
            counter.addSentence(record.value());
        }
    }
}
