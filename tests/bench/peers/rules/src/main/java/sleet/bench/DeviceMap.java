package sleet.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Devices as live objects on the heap, serialized only for a snapshot. */
public final class DeviceMap implements Rules.Devices {
    private static final int CHUNK_BYTES = 256 * 1024;

    private final Map<String, Device> devices = new HashMap<>();

    @Override
    public Device get(String id) {
        return devices.computeIfAbsent(id, absent -> new Device());
    }

    public List<byte[]> snapshot() {
        List<byte[]> chunks = new ArrayList<>();
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
        devices.forEach((id, device) -> {
            byte[] name = id.getBytes(UTF_8);
            if (chunk.remaining() < Integer.BYTES + name.length + Device.BYTES) {
                chunks.add(Arrays.copyOf(chunk.array(), chunk.position()));
                chunk.clear();
            }
            device.writeTo(chunk.putInt(name.length).put(name));
        });
        chunks.add(Arrays.copyOf(chunk.array(), chunk.position()));
        return chunks;
    }

    public void restore(byte[] bytes) {
        ByteBuffer chunk = ByteBuffer.wrap(bytes);
        while (chunk.hasRemaining()) {
            byte[] name = new byte[chunk.getInt()];
            chunk.get(name);
            devices.put(new String(name, UTF_8), Device.readFrom(chunk));
        }
    }
}
