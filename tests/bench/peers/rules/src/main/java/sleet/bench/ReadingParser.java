package sleet.bench;

import com.dslplatform.json.DslJson;
import com.dslplatform.json.JsonReader;
import com.dslplatform.json.NumberConverter;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;

/** Decodes and validates a reading. JSON goes through DSL-JSON's streaming reader: no tree and no reflection. */
final class ReadingParser {
    private static final double VALID_MIN = -50;
    private static final double VALID_MAX = 100;
    private static final long FUTURE_MS = 600_000;
    private static final long ABSENT = Long.MIN_VALUE;

    private final JsonReader<Object> json = new DslJson<>(new DslJson.Settings<>()).newReader();
    private final AvroFields avro = Settings.FORMAT == Settings.Format.AVRO ? new AvroFields() : null;
    private final Reading reading = new Reading();
    private String unit;

    /** The result is valid until the next call. */
    Reading parse(byte[] bytes) throws Rejection {
        try {
            if (avro == null) {
                readFields(bytes);
            } else {
                unit = avro.read(bytes, reading);
            }
        } catch (IOException | NumberFormatException | DateTimeParseException e) {
            throw new Rejection("malformed", String.valueOf(e.getMessage()));
        }
        if (reading.deviceId == null || reading.deviceId.isBlank() || Double.isNaN(reading.celsius)
                || reading.timestampMs == ABSENT) {
            throw new Rejection("missing_field", "deviceId, temperature and timestamp are required");
        }
        if (!unit.equals("Celsius")) {
            reading.celsius = toCelsius(reading.celsius, unit);
        }
        if (reading.celsius < VALID_MIN || reading.celsius > VALID_MAX) {
            throw new Rejection("out_of_range", "temperature is outside the valid range");
        }
        if (reading.timestampMs > System.currentTimeMillis() + FUTURE_MS) {
            throw new Rejection("future_timestamp", "timestamp is ahead of the clock");
        }
        return reading;
    }

    private void readFields(byte[] bytes) throws IOException {
        reading.deviceId = null;
        reading.location = "";
        reading.celsius = Double.NaN;
        reading.timestampMs = ABSENT;
        unit = "Celsius";
        json.process(bytes, bytes.length);
        json.startObject();
        byte token = json.getNextToken();
        while (token != '}') {
            int name = json.fillName();
            json.getNextToken();
            token = readField(name);
            if (token == ',') {
                json.getNextToken();
            } else if (token != '}') {
                throw json.newParseError("Expecting ',' or '}'");
            }
        }
    }

    /** Reads one value and returns the token after it. Names arrive as their FNV-1a hash. */
    private byte readField(int name) throws IOException {
        if (json.wasNull()) {
            return json.getNextToken();
        }
        if (name == DEVICE_ID) {
            reading.deviceId = json.readString();
        } else if (name == TEMPERATURE) {
            reading.celsius = NumberConverter.deserializeDouble(json);
        } else if (name == TIMESTAMP) {
            reading.timestampMs = readTimestamp();
        } else if (name == UNIT) {
            unit = json.readString();
        } else if (name == LOCATION) {
            reading.location = json.readString();
        } else {
            return json.skip();
        }
        return json.getNextToken();
    }

    private long readTimestamp() throws IOException {
        if (json.last() == '"') {
            return OffsetDateTime.parse(json.readString()).toInstant().toEpochMilli();
        }
        long number = NumberConverter.deserializeLong(json);
        if (number < 100_000_000_000L) {
            return number * 1000;
        }
        if (number < 100_000_000_000_000L) {
            return number;
        }
        return number < 100_000_000_000_000_000L ? number / 1000 : number / 1_000_000;
    }

    private static double toCelsius(double value, String unit) throws Rejection {
        return switch (unit.toLowerCase(Locale.ROOT)) {
            case "celsius", "c" -> value;
            case "fahrenheit", "f" -> Math.rint((value - 32) * 5 / 9 * 1e6) / 1e6;
            case "kelvin", "k" -> Math.rint((value - 273.15) * 1e6) / 1e6;
            default -> throw new Rejection("unknown_unit", unit);
        };
    }

    private static final int DEVICE_ID = hash("deviceId");
    private static final int TEMPERATURE = hash("temperature");
    private static final int TIMESTAMP = hash("timestamp");
    private static final int UNIT = hash("unit");
    private static final int LOCATION = hash("location");

    private static int hash(String name) {
        int hash = 0x811c9dc5;
        for (char c : name.toCharArray()) {
            hash = (hash ^ c) * 0x1000193;
        }
        return hash;
    }
}
