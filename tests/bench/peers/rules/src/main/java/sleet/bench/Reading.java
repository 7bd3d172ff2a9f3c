package sleet.bench;

/** One decoded reading, in Celsius and milliseconds. The parser reuses a single instance. */
final class Reading {
    String deviceId;
    String location;
    double celsius;
    long timestampMs;
}
