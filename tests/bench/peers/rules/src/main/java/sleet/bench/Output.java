package sleet.bench;

import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;

/** One record to publish. Only rejects have headers. */
public record Output(Kind kind, byte[] key, byte[] value, List<Header> headers) {
    public enum Kind { ALERTS, AVERAGES, REJECTS, COUNTS }

    public ProducerRecord<byte[], byte[]> toRecord(Settings settings) {
        return new ProducerRecord<>(settings.topic(kind), null, key, value, headers);
    }
}
