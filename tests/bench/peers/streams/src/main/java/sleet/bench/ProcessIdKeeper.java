package sleet.bench;

/**
 * An empty store that calls itself persistent. Streams keeps its process id, and so its transactional ids,
 * across a restart only if it has such a store. Without one, a killed process's open transaction would
 * block its successor until it timed out.
 */
final class ProcessIdKeeper extends BareStore {
    @Override
    public boolean persistent() {
        return true;
    }
}
