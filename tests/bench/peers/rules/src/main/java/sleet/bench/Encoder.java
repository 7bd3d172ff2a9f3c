package sleet.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dslplatform.json.DslJson;
import com.dslplatform.json.JsonWriter;
import com.dslplatform.json.NumberConverter;
import java.util.List;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Writes the three kinds of output, through one reused JSON buffer. */
final class Encoder {
    private static final String[] SEVERITIES = {"MEDIUM", "HIGH", "CRITICAL"};

    private final JsonWriter json = new DslJson<>(new DslJson.Settings<>()).newWriter();

    Output alert(Reading reading, long incidentMs, boolean firing, int severity, boolean late) {
        String idPrefix = "TEMP_" + reading.deviceId + "_";
        json.reset();
        text("{\"alertId\":", idPrefix + reading.timestampMs);
        text(",\"incidentId\":", idPrefix + incidentMs);
        text(",\"type\":\"HIGH_TEMPERATURE\",\"status\":", firing ? "FIRING" : "RESOLVED");
        text(",\"deviceId\":", reading.deviceId);
        real(",\"temperature\":", reading.celsius);
        real(",\"threshold\":", Rules.HIGH);
        text(",\"location\":", reading.location);
        whole(",\"triggeredAt\":", reading.timestampMs);
        text(",\"severity\":", SEVERITIES[severity]);
        text(",\"message\":", "Temperature " + reading.celsius + (firing ? "°C exceeds" : "°C is back within")
                + " threshold " + Rules.HIGH + "°C at " + reading.location);
        json.writeAscii(late ? ",\"late\":true}" : ",\"late\":false}");
        return finish(Output.Kind.ALERTS, reading);
    }

    Output average(Reading reading, Device device, long hour, boolean closed) {
        json.reset();
        text("{\"deviceId\":", reading.deviceId);
        whole(",\"hourBucket\":", hour);
        real(",\"average\":", device.sum / device.count);
        whole(",\"count\":", device.count);
        real(",\"min\":", device.min);
        real(",\"max\":", device.max);
        text(",\"location\":", reading.location);
        json.writeAscii(closed ? ",\"final\":true}" : ",\"final\":false}");
        return finish(Output.Kind.AVERAGES, reading);
    }

    static Output reject(byte[] key, byte[] value, Rejection why) {
        return new Output(Output.Kind.REJECTS, key, value, List.of(
                new RecordHeader("sleet-reason", why.reason.getBytes(UTF_8)),
                new RecordHeader("sleet-detail", why.getMessage().getBytes(UTF_8))));
    }

    private Output finish(Output.Kind kind, Reading reading) {
        return new Output(kind, reading.deviceId.getBytes(UTF_8), json.toByteArray(), null);
    }

    private void text(String lead, String value) {
        json.writeAscii(lead);
        json.writeString(value);
    }

    private void real(String lead, double value) {
        json.writeAscii(lead);
        NumberConverter.serialize(value, json);
    }

    private void whole(String lead, long value) {
        json.writeAscii(lead);
        NumberConverter.serialize(value, json);
    }
}
