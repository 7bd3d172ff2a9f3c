package sleet.bench;

import java.nio.ByteBuffer;

/** All that the rules remember of one device, in a fixed-size binary form. */
public final class Device {
    public static final int BYTES = 79;
    static final long NEVER = Long.MIN_VALUE / 2;

    long newestMs = NEVER;
    long previousMs = NEVER;
    double previousCelsius;

    long incidentMs = NEVER;
    long firingMs = NEVER;
    byte firingSeverity;
    long lateFiringMs = NEVER;
    byte lateFiringSeverity;

    int count;
    double sum;
    double min;
    double max;

    private static final byte VERSION = 1;

    public void writeTo(ByteBuffer out) {
        out.put(VERSION).putLong(newestMs).putLong(previousMs).putDouble(previousCelsius);
        out.putLong(incidentMs).putLong(firingMs).put(firingSeverity);
        out.putLong(lateFiringMs).put(lateFiringSeverity);
        out.putInt(count).putDouble(sum).putDouble(min).putDouble(max);
    }

    public static Device readFrom(ByteBuffer in) {
        if (in.get() != VERSION) {
            throw new IllegalStateException("unknown device state version");
        }
        Device device = new Device();
        device.newestMs = in.getLong();
        device.previousMs = in.getLong();
        device.previousCelsius = in.getDouble();
        device.incidentMs = in.getLong();
        device.firingMs = in.getLong();
        device.firingSeverity = in.get();
        device.lateFiringMs = in.getLong();
        device.lateFiringSeverity = in.get();
        device.count = in.getInt();
        device.sum = in.getDouble();
        device.min = in.getDouble();
        device.max = in.getDouble();
        return device;
    }
}
