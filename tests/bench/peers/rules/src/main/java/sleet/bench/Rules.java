package sleet.bench;

import java.util.function.Consumer;

/**
 * Validation, the high alert and hourly averages, as every peer runs them. One instance per thread.
 *
 * <p>The peers are spared work that Sleet does: they keep no closed hours (a reading for one is
 * rejected), close no hour by the clock, and raise no offline or fault alerts.
 */
public final class Rules {
    /** Where a peer keeps its devices. */
    public interface Devices {
        /** Returns the device's state, new if it has none. */
        Device get(String id);

        default void changed(String id, Device device) {}
    }

    static final double HIGH = 35;
    private static final long COOLDOWN_MS = 300_000;
    private static final long HOUR_MS = 3_600_000;

    private final ReadingParser parser = new ReadingParser();
    private final Encoder encoder = new Encoder();
    private final Progress.Counter progress = Progress.newCounter();
    private final Devices devices;

    public Rules(Devices devices) {
        this.devices = devices;
    }

    public void process(byte[] key, byte[] value, Consumer<Output> out) {
        try {
            if (value != null) {
                apply(parser.parse(value), out);
            }
        } catch (Rejection why) {
            out.accept(Encoder.reject(key, value, why));
        }
        progress.increment();
    }

    private void apply(Reading reading, Consumer<Output> out) throws Rejection {
        Device device = devices.get(reading.deviceId);
        if (reading.timestampMs == device.previousMs && reading.celsius == device.previousCelsius) {
            return;
        }
        device.previousMs = reading.timestampMs;
        device.previousCelsius = reading.celsius;
        alert(reading, device, out);
        boolean counted = average(reading, device, out);
        device.newestMs = Math.max(device.newestMs, reading.timestampMs);
        devices.changed(reading.deviceId, device);
        if (!counted) {
            throw new Rejection("too_late", "the hour is closed");
        }
    }

    private void alert(Reading reading, Device device, Consumer<Output> out) {
        long at = reading.timestampMs;
        boolean late = at < device.newestMs;
        boolean open = device.incidentMs != Device.NEVER;
        if (reading.celsius <= HIGH) {
            if (open && !late && at > device.firingMs) {
                out.accept(encoder.alert(reading, device.incidentMs, false, device.firingSeverity, false));
                device.incidentMs = Device.NEVER;
            }
            return;
        }
        byte severity = (byte) (reading.celsius > HIGH + 10 ? 2 : reading.celsius > HIGH + 5 ? 1 : 0);
        boolean covered = covers(device.firingMs, device.firingSeverity, at, severity);
        if (late) {
            if (!covered && !covers(device.lateFiringMs, device.lateFiringSeverity, at, severity)) {
                device.lateFiringMs = at;
                device.lateFiringSeverity = severity;
                out.accept(encoder.alert(reading, at, true, severity, true));
            }
        } else if (!open || !covered) {
            device.incidentMs = open ? device.incidentMs : at;
            device.firingMs = at;
            device.firingSeverity = severity;
            out.accept(encoder.alert(reading, device.incidentMs, true, severity, false));
        }
    }

    private static boolean covers(long firingMs, byte firingSeverity, long at, byte severity) {
        return Math.abs(at - firingMs) <= COOLDOWN_MS && severity <= firingSeverity;
    }

    private boolean average(Reading reading, Device device, Consumer<Output> out) {
        long hour = Math.floorDiv(reading.timestampMs, HOUR_MS);
        long openHour = Math.floorDiv(device.newestMs, HOUR_MS);
        if (hour < openHour) {
            return false;
        }
        if (hour > openHour) {
            if (device.count > 0) {
                out.accept(encoder.average(reading, device, openHour, true));
            }
            device.count = 0;
            device.sum = 0;
            device.min = reading.celsius;
            device.max = reading.celsius;
        }
        device.count++;
        device.sum += reading.celsius;
        device.min = Math.min(device.min, reading.celsius);
        device.max = Math.max(device.max, reading.celsius);
        if (device.count % 10 == 0) {
            out.accept(encoder.average(reading, device, hour, false));
        }
        return true;
    }
}
