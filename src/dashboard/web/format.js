// Numbers and times as people read them.

export const HOUR = 3600_000;
export const DAY = 24 * HOUR;

const whole = new Intl.NumberFormat(undefined, {maximumFractionDigits: 0});
const rough = new Intl.NumberFormat(undefined, {notation: 'compact', maximumSignificantDigits: 3});
// Two decimals, so that 8.04 does not look like the limit of 8 that it is above.
const degrees = new Intl.NumberFormat(undefined, {minimumFractionDigits: 1, maximumFractionDigits: 2});
const moments = new Intl.DateTimeFormat(undefined, {dateStyle: 'medium', timeStyle: 'short'});

export const count = value => value == null ? '–' : whole.format(value);
export const about = value => rough.format(value);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const celsius = value =>
    value == null ? '–' : `${degrees.format(value || 0).replace('-', '−')}\u00a0°C`;
export const moment = ms => moments.format(ms);

export function duration(ms) {
    const seconds = Math.max(0, Math.floor(ms / 1000));
    const minutes = Math.floor(seconds / 60);
    if (minutes < 1) return `${seconds}\u00a0s`;
    if (ms < HOUR) return `${minutes}\u00a0min`;
    if (ms < 2 * DAY) return `${Math.floor(ms / HOUR)}\u00a0h ${minutes % 60}\u00a0min`;
    return plural(Math.floor(ms / DAY), 'day');
}

export function limits({low, high}) {
    if (low == null) return high == null ? 'no limits' : `up to ${celsius(high)}`;
    return high == null ? `from ${celsius(low)}` : `${celsius(low).slice(0, -3)} to ${celsius(high)}`;
}

export function latency(microseconds) {
    if (microseconds == null) return '–';
    return microseconds < 1000 ? `${about(microseconds)}\u00a0µs` : `${about(microseconds / 1000)}\u00a0ms`;
}
