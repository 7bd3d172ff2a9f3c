// What a person can do. Buttons name their action in data-action, and forms sit in dialogs that no update
// touches.
import {fieldsOf, get, send} from './api.js';
import {byId, h, render} from './dom.js';
import {keepFresh, refreshAll} from './live.js';

const NOTICE_MS = 6000;
const SESSION_MS = 60_000;

let mayAct = true;
let noticeTimer;

export const actionButton = (action, label, id = '', subject = '') =>
    h('button', {
        'data-action': action,
        'data-key': action,
        'data-id': id,
        'data-subject': subject,
        'aria-label': subject && `${label}: ${subject}`
    },
      label);

function announce(text) {
    render(byId('notice'), text);
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => render(byId('notice')), NOTICE_MS);
}

/** Runs `submit` with the form's fields, once at a time, and shows its error in the form. */
export function onSubmit(form, submit) {
    const error = form.querySelector('.error');
    render(error);
    form.onsubmit = async event => {
        event.preventDefault();
        if (form.ariaBusy) return;
        form.ariaBusy = 'true';
        render(error);
        await submit(fieldsOf(form)).catch(failure => render(error, failure.message));
        form.ariaBusy = null;
    };
}

/** `submit` returns the words that announce its success. */
function ask(name, subject, submit) {
    const dialog = byId(name);
    const form = dialog.querySelector('form');
    const opener = document.activeElement;
    const item = opener.closest('li');
    form.reset();
    form.onreset = () => dialog.close();
    // A live update may have removed the button meanwhile.
    dialog.onclose = () =>
        opener.isConnected || (item?.isConnected ? item.querySelector('a') : byId('main')).focus();
    if (form.elements.by) form.elements.by.value = localStorage.getItem('sleet.name') ?? '';
    render(form.querySelector('.subject'), subject);
    onSubmit(form, async fields => {
        const outcome = await submit(fields);
        if (fields.by) localStorage.setItem('sleet.name', fields.by);
        dialog.close();
        announce(outcome);
        refreshAll();
    });
    dialog.showModal();
}

const literalPattern = text => text.replace(/[*?[\\]/g, '\\$&');

function acknowledge({id, subject}) {
    ask('acknowledge', subject, async ({by}) => {
        await send('POST', 'acknowledgements', {incidentId: id, by});
        return `Acknowledged: ${subject}`;
    });
}

function silence({id}) {
    ask('silence', `Nobody is told about ${id}. Its incidents still show here.`, async fields => {
        const reason = fields.reason ?? undefined;
        await send('POST', 'silences', {...fields, reason, deviceId: literalPattern(id)});
        return `Silenced: ${id}`;
    });
}

async function unsilence({id}) {
    await send('DELETE', `silences/${encodeURIComponent(id)}`);
    announce('The silence has ended');
    refreshAll();
}

function login() {
    ask('login', 'This session may only read. To acknowledge or silence, give the token to act.',
        async fields => {
            const response = await send('POST', 'session', fields);
            showSession(await response.json());
            if (!mayAct) throw new Error('That token may only read');
            return 'You may now act';
        });
}

async function logout() {
    await send('DELETE', 'session');
    location.reload();
}

const actions = {
    acknowledge,
    silence,
    unsilence,
    login,
    logout
};

function showSession(session) {
    mayAct = session.mayAct;
    render(
        byId('session'), !mayAct && actionButton('login', 'Read only'),
        session.usesTokens && actionButton('logout', 'Log out'));
}

export function startActions() {
    keepFresh(() => get('session'), showSession, SESSION_MS);
    document.addEventListener('click', async event => {
        const data = /** @type {HTMLElement} */ (event.target).dataset;
        if (!data.action) return;
        try {
            await actions[mayAct || data.action === 'logout' ? data.action : 'login'](data);
        } catch (error) {
            announce(`That failed: ${error.message}`);
        }
    });
}
