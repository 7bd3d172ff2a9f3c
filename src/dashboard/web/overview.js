// What is wrong now: a verdict, the open incidents, then the devices by location.
import {byId, h, render} from './dom.js';
import {celsius, count, limits, plural} from './format.js';
import {isStale, onStaleness} from './freshness.js';
import {pagedList} from './lists.js';
import {ago, devicePage, incidentList, place, statusBadge, STATUSES, valueNote} from './views.js';

const INCIDENTS_SHOWN = 10;
const TROUBLES = ['high', 'low', 'fault', 'offline', 'waiting'];

export const title = 'Overview';

let overview;
let listing = false;

/** A tone and a headline. Only current data can be good news. */
function judge({hasDevices, openIncidents, devices}) {
    const troubled = TROUBLES.reduce((sum, status) => sum + devices[status], 0);
    if (openIncidents)
        return ['bad', `▲ ${plural(openIncidents, 'open incident')}${isStale() ? ' when last known' : ''}`];
    if (isStale()) return ['warn', '? The present state is unknown'];
    if (!hasDevices) return ['plain', 'This topology watches no devices'];
    if (troubled) return ['warn', `! ${plural(troubled, 'device')} to watch, no open incident`];
    return devices.total ? ['good', '✓ All is well'] : ['plain', 'No device has reported yet'];
}

function showVerdict() {
    if (!overview) return;
    const {hasDevices, devices, silences} = overview;
    const [tone, headline] = judge(overview);
    const facts = TROUBLES.filter(status => devices[status])
                      .map(
                          status =>
                              h('a', {href: `?status=${status}`},
                                `${count(devices[status])} ${STATUSES[status].label.toLowerCase()}`));
    if (devices.total && !isStale())
        facts.push(h('span', {}, `${count(devices.ok)} of ${plural(devices.total, 'device')} OK`));
    if (silences) facts.push(h('a', {href: 'incidents#silences'}, plural(silences, 'silence')));
    if (!hasDevices) facts.push(h('a', {href: 'topology'}, 'See its graph'));
    render(byId('verdict'), h(`div.verdict.${tone}`, {}, h('h1', {}, headline), h('p.facts', {}, facts)));
}

function deviceTile(device) {
    const {deviceId, status, temperature, lastSeen} = device;
    return h(
        'li', {'data-key': deviceId},
        h(`a.tile.${STATUSES[status].tone}`, {href: devicePage(deviceId)}, h('span.id', {}, deviceId),
          h('span.reading', {}, h('span.value', {}, celsius(temperature)), statusBadge(status)),
          h('span.quiet', {}, limits(device)),
          h('span.quiet', {}, [valueNote(device), `seen ${ago(lastSeen)}`].filter(Boolean).join(', '))));
}

function showDevices({devices, next}) {
    const locations = new Map(devices.map(device => [device.location, []]));
    devices.forEach(device => locations.get(device.location).push(device));
    const sections = [...locations].map(
        ([location, group]) =>
            h('section', {'data-key': location}, h('h3', {}, place({location})),
              h('ul', {}, group.map(deviceTile))));
    render(byId('devices'), sections, !devices.length && !next && h('p.quiet', {}, 'No devices match.'));
}

export function start() {
    onStaleness(showVerdict);
    for (const [value, {label}] of Object.entries(STATUSES))
        byId('filters').elements.status.add(new Option(label, value));
}

export function show(state) {
    const {incidents, openIncidents, hasDevices} = overview = state;
    showVerdict();
    render(
        byId('open'), incidentList(incidents.slice(0, INCIDENTS_SHOWN)),
        openIncidents > INCIDENTS_SHOWN &&
            h('p', {},
              h('a', {href: 'incidents?status=FIRING'}, `All ${count(openIncidents)} open incidents`)));
    byId('fleet').hidden = !hasDevices;
    if (hasDevices && !listing) pagedList('devices', showDevices);
    listing ||= hasDevices;
}
