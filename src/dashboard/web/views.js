// What several pages show. Every state has a sign and a word as well as a colour.
import {actionButton} from './actions.js';
import {address} from './api.js';
import {h} from './dom.js';
import {celsius, duration, moment} from './format.js';
import {now} from './freshness.js';

export const STATUSES = {
    high: {sign: '▲', label: 'Too warm', tone: 'bad'},
    low: {sign: '▼', label: 'Too cold', tone: 'bad'},
    fault: {sign: '✕', label: 'Faulty', tone: 'warn'},
    offline: {sign: '○', label: 'Offline', tone: 'warn'},
    waiting: {sign: '…', label: 'Not yet heard', tone: 'plain'},
    ok: {sign: '✓', label: 'OK', tone: 'good'},
    retired: {sign: '–', label: 'Retired', tone: 'plain'},
};

const TYPES = {
    HIGH_TEMPERATURE: STATUSES.high,
    LOW_TEMPERATURE: STATUSES.low,
    SENSOR_FAULT: STATUSES.fault,
    SENSOR_OFFLINE: STATUSES.offline,
    RAPID_CHANGE: {sign: '↕', label: 'Rapid change'},
};

const JUST_NOW_MS = 5000;
const SEVERITY_TONES = {
    MEDIUM: 'warn',
    HIGH: 'bad',
    CRITICAL: 'critical'
};
const HOLDS = {
    silence: 'Silenced',
    defrost: 'During defrost'
};

export const isExcursion = ({type}) => type === 'HIGH_TEMPERATURE' || type === 'LOW_TEMPERATURE';
export const devicePage = id => address('device', {id});
export const place = ({location}) => location || 'No location';
const signed = ({sign, label}) => [h('span', {'aria-hidden': 'true'}, `${sign} `), label];
export const statusBadge = status => h(`span.badge.${STATUSES[status].tone}`, {}, signed(STATUSES[status]));

export function ago(ms) {
    if (ms == null) return 'never';
    return now() - ms < JUST_NOW_MS ? 'just now' : `${duration(now() - ms)} ago`;
}

/** Says so when a device's value is not its present one. */
export function valueNote({status, late, temperature}) {
    if (temperature != null && ['offline', 'fault', 'retired'].includes(status)) return 'last known';
    return late && 'late reading';
}

/** An incident's temperature is that of its latest record, which may be the resolution. */
function detail(incident) {
    const {status, late, temperature, threshold, message} = incident;
    if (!isExcursion(incident)) return message;
    const when = status === 'FIRING' || late ? 'alerted' : 'ended';
    return `Limit ${celsius(threshold)}, ${when} at ${celsius(temperature)}`;
}

function period({status, openedAt, endedAt, late}) {
    if (status === 'FIRING') return `Open for ${duration(now() - openedAt)}`;
    return `${moment(openedAt)}, ${late ? 'reported late' : `for ${duration(endedAt - openedAt)}`}`;
}

function incidentItem(incident) {
    const {incidentId, deviceId, severity, acknowledgedBy} = incident;
    const type = TYPES[incident.type] ?? {sign: '!', label: incident.type};
    const open = incident.status === 'FIRING';
    const tone = open ? SEVERITY_TONES[severity] : 'plain';
    const response = acknowledgedBy != null ?
        h('span.quiet', {}, '✓ Acknowledged by ', h('bdi', {}, acknowledgedBy)) :
        open ? actionButton('acknowledge', 'Acknowledge', incidentId, `${type.label}, ${deviceId}`) :
               h('span.quiet', {}, 'Not acknowledged');
    return h(
        `li.incident.${tone}`, {'data-key': incidentId},
        h(`span.badge.${tone}`, {}, severity[0] + severity.slice(1).toLowerCase()),
        h('div', {}, h('strong', {}, signed(type)), h('span', {}, detail(incident))),
        h('div', {}, h('strong', {}, place(incident)), h('a', {href: devicePage(deviceId)}, deviceId)),
        h('div.quiet', {}, h('span', {}, period(incident)), h('span', {}, HOLDS[incident.heldBy])),
        h('div.response', {}, response));
}

export const incidentList = incidents =>
    incidents.length > 0 && h('ul.rows', {}, incidents.map(incidentItem));

function silenceItem({id, deviceId, location, type, until, by, reason}) {
    const scope = [
        deviceId && `device ${deviceId}`, location && `location ${location}`, type && `type ${type}`
    ].filter(Boolean).join(', ');
    const words = [`until ${moment(until)}`, by && `by ${by}`, reason].filter(Boolean).join(' · ');
    return h(
        'li.silence', {'data-key': id},
        h('div', {}, h('strong', {}, `Silenced: ${scope}`), h('span.quiet', {}, words)),
        actionButton('unsilence', 'End silence', id, scope));
}

export const silenceList = ({silences, next}) => silences.length > 0 && [
    h('h2', {}, next ? `The first ${silences.length} silences` : 'Silences'),
    h('ul.rows', {}, silences.map(silenceItem)),
];
