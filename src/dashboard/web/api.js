// Calls to the REST API. Addresses are relative, so a proxy may serve the dashboard under any path.

const PATIENCE_MS = 10_000;

export const UNREACHABLE = 'Sleet cannot be reached';

/** Parameters that are null are left out. */
export function address(path, parameters = {}) {
    const query =
        new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null)).toString();
    return query ? `${path}?${query}` : path;
}

/** A form's fields, with null for those left empty. */
export const fieldsOf = form =>
    Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, value || null]));

/** Throws an error whose message is for people, with the HTTP `status` if there was an answer. */
export async function call(url, options = {}, patienceMs = PATIENCE_MS) {
    const signal = /** @type {any} */ (AbortSignal).timeout(patienceMs);
    const response = await fetch(url, {cache: 'no-store', signal, ...options})
                         .catch(() => Promise.reject(new Error(UNREACHABLE)));
    if (response.ok) return response;
    // The session has ended, and the server answers a page with its login form.
    if (response.status === 401 && !options.method) location.reload();
    // A proxy's own errors are not JSON.
    const {error} = await response.json().catch(() => ({}));
    throw Object.assign(
        new Error(error ?? `The server answered ${response.status}`), {status: response.status});
}

export const get = async (path, parameters) => (await call(address(`api/${path}`, parameters))).json();

export const send = (method, path, body) =>
    call(`api/${path}`, {method, headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body)});
