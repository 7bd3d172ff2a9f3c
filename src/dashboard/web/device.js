// One device: its state, its incidents and its history.
import {actionButton} from './actions.js';
import {address, get} from './api.js';
import {historyChart} from './chart.js';
import {byId, h, render, table} from './dom.js';
import {celsius, count, DAY, limits, moment, plural} from './format.js';
import {now} from './freshness.js';
import {parameters, watchFilters} from './lists.js';
import {keepFresh} from './live.js';
import {ago, incidentList, isExcursion, place, silenceList, statusBadge, valueNote} from './views.js';

const REFRESH_MS = 3000;

const id = parameters().id ?? '';
export const title = id;

let drawChart;

async function load() {
    const days = Number(byId('filters').elements.days.value);
    const from = days ? now() - days * DAY : null;
    try {
        const history = await get('devices/-/history', {id, from});
        return {
            ...history,
            from,
            silences: await get('silences', {deviceId: id, location: history.device.location})
        };
    } catch (error) {
        if (error.status === 404) return null;
        throw error;
    }
}

function summary(device) {
    const fact = (term, ...content) => h('div', {}, h('dt', {}, term), h('dd', {}, ...content));
    return [
        h('div.bar', {},
          h('div', {}, h('h1', {}, id), h('p.quiet', {}, `${place(device)} · ${device.sensorType}`)),
          h('div.buttons', {}, actionButton('silence', 'Silence', id),
            h('a.button', {href: address('report', {deviceId: id})}, 'Report'))),
        h('dl.card.figures', {}, fact('Status', statusBadge(device.status)),
          fact(['Temperature', valueNote(device)].filter(Boolean).join(', '), celsius(device.temperature)),
          fact('Limits', limits(device)), fact('Last seen', ago(device.lastSeen))),
    ];
}

function extremes(hours, excursions) {
    if (!hours.length) return 'No readings in this period.';
    const min = Math.min(...hours.map(hour => hour.min));
    const max = Math.max(...hours.map(hour => hour.max));
    return `From ${celsius(min)} to ${celsius(max)}, with ${plural(excursions.length, 'excursion')}.`;
}

function hourTable(hours) {
    const row =
        hour => [moment(hour.start), ...[hour.min, hour.average, hour.max].map(celsius), count(hour.count)];
    return table('Hourly figures', ['Hour from', 'Min', 'Mean', 'Max', 'Readings'], hours.map(row).reverse());
}

function showHistory(history) {
    byId('known').hidden = !history;
    if (!history) {
        render(byId('summary'), h('h1', {}, 'No such device'), h('p', {}, `Sleet knows nothing of “${id}”.`));
        return;
    }
    const {device, hours, incidents, incidentsComplete, silences, from} = history;
    const having = status => incidentList(incidents.filter(incident => incident.status === status));
    const excursions = incidents.filter(isExcursion);
    render(byId('summary'), summary(device));
    render(byId('open'), having('FIRING'));
    render(byId('silences'), silenceList(silences));
    render(byId('extremes'), extremes(hours, excursions));
    render(byId('hours'), byId('figures').open && hourTable(hours));
    render(
        byId('past'), having('RESOLVED') || h('p.quiet', {}, 'None in this period.'),
        !incidentsComplete && h('p', {}, 'There are more than these. The report has every excursion.'));
    drawChart ??= historyChart(byId('chart'));
    drawChart({device, hours, excursions, from: from ?? hours[0]?.start ?? now() - DAY, to: now()});
}

export function start() {
    watchFilters(() => refresh());
    const refresh = keepFresh(load, showHistory, REFRESH_MS);
    byId('figures').ontoggle = refresh;
}
