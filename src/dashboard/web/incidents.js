// Every incident that is kept, and the silences in force.
import {get} from './api.js';
import {byId, h, render} from './dom.js';
import {pagedList} from './lists.js';
import {keepFresh} from './live.js';
import {incidentList, silenceList} from './views.js';

export const title = 'Incidents';

function showIncidents({incidents, next}) {
    const none = next ? 'None on this page, but there may be on the next.' : 'No incidents.';
    render(byId('list'), incidentList(incidents) || h('p.quiet', {}, none));
}

export function start() {
    pagedList('incidents', showIncidents);
    keepFresh(() => get('silences'), page => render(byId('silences'), silenceList(page)));
}
