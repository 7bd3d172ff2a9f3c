package sleet.bench;

import java.io.IOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Reads schemas/reading.avsc field by field from one reused decoder, which is faster than a datum reader or
 * a generated class. It could not follow a change of schema.
 */
final class AvroFields {
    private BinaryDecoder decoder;

    /** Returns the unit. */
    String read(byte[] bytes, Reading reading) throws IOException {
        decoder = DecoderFactory.get().binaryDecoder(bytes, decoder);
        reading.deviceId = decoder.readString();
        reading.celsius = decoder.readDouble();
        reading.timestampMs = decoder.readLong();
        reading.location = decoder.readString();
        decoder.skipString();
        return decoder.readString();
    }
}
