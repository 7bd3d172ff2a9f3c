// Asks the server for a compliance report.
import {onSubmit} from './actions.js';
import {address, call} from './api.js';
import {byId, h} from './dom.js';
import {fillFromAddress} from './lists.js';

const DEFAULT_DAYS = 7;
const PATIENCE_MS = 60_000;

export const title = 'Report';

function localDay(daysAgo) {
    const today = new Date();
    return new Date(Date.UTC(today.getFullYear(), today.getMonth(), today.getDate() - daysAgo));
}

async function makeReport({output, ...choices}) {
    const [format, table] = output.split(' ');
    const url = address('api/reports', {...choices, format, table});
    // A page is fetched first too, so that a refusal shows in the form.
    const response = await call(url, {}, PATIENCE_MS);
    if (format === 'html') {
        location.assign(url);
        return;
    }
    const href = URL.createObjectURL(await response.blob());
    const download =
        `${table ?? 'report'}-${choices.from}-${choices.to}.${format === 'json' ? 'jsonl' : format}`;
    h('a', {href, download}).dispatchEvent(new MouseEvent('click'));
    setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}

export function start() {
    const form = byId('report');
    form.elements.from.valueAsDate = localDay(DEFAULT_DAYS - 1);
    form.elements.to.valueAsDate = localDay(0);
    byId('zones').append(...Intl['supportedValuesOf']('timeZone').map(zone => new Option(zone)));
    fillFromAddress(form);
    onSubmit(form, makeReport);
}
