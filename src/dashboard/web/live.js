// Keeps a page up to date: by WebSocket, and by polling for what that does not bring.
import {get, UNREACHABLE} from './api.js';
import {setStale, takeFreshness} from './freshness.js';

const POLL_MS = 2000;
const RECONNECT_MS = 10_000;
// The server speaks at least every 5 seconds.
const QUIET_MS = 7000;
const LOST_MS = 12_000;

const refreshers = [];

export const refreshAll = () => refreshers.forEach(refresh => refresh());

/** Calls `show` with each new state of a topic, 'overview' or 'topology'. */
export function follow(topic, show) {
    let socket;
    let heardAt = Date.now();
    let connectedAt = 0;
    let polling = false;

    function take(data) {
        heardAt = Date.now();
        takeFreshness(topic, data.freshness);
        show(data);
    }

    function fail(reason) {
        heardAt = Date.now();
        setStale(topic, reason);
    }

    function connect() {
        const url = new URL(`api/live?topics=${topic}`, location.href);
        url.protocol = url.protocol.replace('http', 'ws');
        connectedAt = Date.now();
        socket = new WebSocket(url);
        socket.onmessage = event => {
            const {type, data} = JSON.parse(event.data);
            if (type === 'error')
                fail(data.error);
            else
                take(data);
        };
    }

    async function poll() {
        polling = true;
        await get(topic).then(take, error => fail(error.message));
        polling = false;
    }

    function check() {
        const quietMs = Date.now() - heardAt;
        if (socket.readyState === WebSocket.OPEN && quietMs < QUIET_MS) return;
        if (quietMs > LOST_MS) setStale(topic, UNREACHABLE);
        if (!polling) poll();
        if (Date.now() - connectedAt > RECONNECT_MS) {
            socket.close();
            connect();
        }
    }

    connect();
    poll();
    setInterval(check, POLL_MS);
}

/**
 * Shows what `load` gives, now and `pauseMs` after each answer. Returns a function that starts over at once.
 */
export function keepFresh(load, show, pauseMs = POLL_MS) {
    const source = Symbol();
    let latest = 0;
    let timer;
    let loaded;

    async function refresh() {
        const turn = ++latest;
        clearTimeout(timer);
        const [outcome] = await Promise.allSettled([load()]);
        if (turn !== latest) return;
        if (outcome.status === 'fulfilled') loaded = outcome;
        // A hidden tab rests, unless its title says that it is stale.
        timer = setTimeout(() => (document.hidden && loaded === outcome) || refresh(), pauseMs);
        setStale(source, outcome.status === 'rejected' && outcome.reason.message);
        // After a failure too, so that "last seen" goes on ageing.
        if (loaded) show(loaded.value);
    }

    refreshers.push(refresh);
    refresh();
    return () => {
        loaded = null;
        return refresh();
    };
}

document.addEventListener('visibilitychange', () => document.hidden || refreshAll());
