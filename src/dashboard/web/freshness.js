// Whether what the page shows is current, and the banner that says so when it is not.
import {byId, h, render} from './dom.js';
import {moment} from './format.js';

const reasons = new Map();
const listeners = [];
let clockOffsetMs = 0;
let currentAt = null;

/** By the server's clock, as the browser's may be wrong. */
export const now = () => Date.now() + clockOffsetMs;
export const isStale = () => reasons.size > 0;
export const onStaleness = listener => listeners.push(listener);

function show() {
    const causes = [...new Set(reasons.values())].map(text => `${text[0].toUpperCase()}${text.slice(1)}. `);
    document.body.classList.toggle('stale', isStale());
    const [tone, state] = isStale() ? ['warn', '! Stale'] :
        currentAt                   ? ['good', '● Live'] :
                                      ['plain', 'Connecting'];
    render(byId('connection'), h(`span.badge.${tone}`, {}, state));
    render(
        byId('stale'),
        isStale() &&
            h('p', {}, h('strong', {}, '! This data is stale. '), causes,
              currentAt && `It was last current on ${moment(currentAt)}.`));
    listeners.forEach(listener => listener());
}

/** Each source has one reason at a time, or null when it is in order. */
export function setStale(source, reason) {
    if (reason)
        reasons.set(source, reason);
    else
        reasons.delete(source);
    show();
}

/** Takes the server's own verdict, which comes with each answer. */
export function takeFreshness(source, freshness) {
    clockOffsetMs = freshness.now - Date.now();
    reasons.delete(source);
    currentAt = freshness.stale || isStale() ? currentAt ?? freshness.asOf : freshness.now;
    setStale(source, freshness.stale && freshness.reason);
}
