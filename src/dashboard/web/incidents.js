// Every incident that is kept, and the silences in force.
import {get} from './api.js';
import {byId, h, render} from './dom.js';
import {pagedList} from './lists.js';
import {keepFresh} from './live.js';
import {incidentList, silenceList} from './views.js';

export const title = 'Incidents';

export function start() {
    pagedList(
        'incidents',
        ({incidents}) => render(byId('list'), incidentList(incidents) || h('p.quiet', {}, 'No incidents.')));
    keepFresh(() => get('silences'), page => render(byId('silences'), silenceList(page)));
}
