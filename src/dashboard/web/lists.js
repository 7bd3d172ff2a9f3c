// Filters that live in the page's address, and lists that come a page at a time.
import {address, fieldsOf, get} from './api.js';
import {byId, h, render} from './dom.js';
import {keepFresh} from './live.js';

const PAGE_SIZE = 100;
const TYPING_MS = 150;

export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));

export function fillFromAddress(form) {
    for (const field of form.elements) field.value = parameters()[field.name] ?? field.value;
}

/** Keeps the form #filters and the address alike, so that a view can be bookmarked and returned to. */
export function watchFilters(changed) {
    const form = byId('filters');
    let timer;
    fillFromAddress(form);
    form.onsubmit = event => event.preventDefault();
    form.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(() => {
            const chosen = {...parameters(), ...fieldsOf(form)};
            history.replaceState(null, '', address(location.pathname, chosen));
            changed();
        }, TYPING_MS);
    };
}

/** Keeps one page of an API list fresh, under #filters and above #pager. */
export function pagedList(path, show) {
    let cursors = [];
    let next = null;

    function showPage(page) {
        const button = (key, label, enabled) =>
            h('button', {'data-key': key, 'aria-disabled': `${!enabled}`}, label);
        next = page.next;
        show(page);
        render(byId('pager'), (next || cursors.length > 0) && [
            button('previous', '← Previous', cursors.length),
            h('span', {}, `Page ${cursors.length + 1}`),
            button('next', 'Next →', next),
        ]);
    }

    function load() {
        return get(path, {...fieldsOf(byId('filters')), limit: PAGE_SIZE, cursor: cursors.at(-1)});
    }

    function turnTo(trail) {
        cursors = trail;
        next = null;
        return refresh();
    }

    watchFilters(() => turnTo([]));
    const refresh = keepFresh(load, showPage);
    byId('pager').onclick = async ({target}) => {
        if (target.dataset.key === 'previous' && cursors.length)
            await turnTo(cursors.slice(0, -1));
        else if (target.dataset.key === 'next' && next)
            await turnTo([...cursors, next]);
        else
            return;
        byId('filters').scrollIntoView();
    };
}
