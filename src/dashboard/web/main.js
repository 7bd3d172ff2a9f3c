// Shows the page that the path names, inside the frame that all pages share.
import {startActions} from './actions.js';
import {byId, render} from './dom.js';
import {isStale, onStaleness} from './freshness.js';
import {follow} from './live.js';

const name = location.pathname.split('/').at(-1) || 'overview';
const page = await import(`./${name}.js`);
let openIncidents = 0;

// A tab in the background shows nothing else.
function showTitle() {
    const state = isStale() ? '(stale) ' : openIncidents ? `(${openIncidents} open) ` : '';
    document.title = `${state}${page.title} · Sleet`;
}

for (const link of document.querySelectorAll('nav a'))
    link.setAttribute('aria-current', link['pathname'] === location.pathname ? 'page' : 'false');
render(byId('zone'), Intl.DateTimeFormat().resolvedOptions().timeZone);
byId('main').append(byId(`${name}-page`).content);
onStaleness(showTitle);
startActions();
page.start?.();
follow(page.topic ?? 'overview', state => {
    openIncidents = state.openIncidents;
    showTitle();
    render(byId('name'), state.name);
    page.show?.(state);
});
