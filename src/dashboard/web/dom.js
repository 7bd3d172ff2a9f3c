// Builds and updates elements. Strings only ever become text nodes and attribute values.

/** @returns {any} */
export const byId = id => document.getElementById(id);

const isShown = value => value != null && value !== false && value !== '';

/** An element, from a name such as 'p.quiet'. Attributes and children that are null or false are left out. */
export function h(name, attributes = {}, ...children) {
    const [tag, ...classes] = name.split('.');
    const element = tag === 'path' ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
                                     document.createElement(tag);
    element.classList.add(...classes);
    for (const [key, value] of Object.entries(attributes)) {
        if (isShown(value)) element.setAttribute(key, value);
    }
    element.append(...children.flat().filter(isShown));
    return element;
}

const identity = node => `${node.nodeName} ${node.dataset?.key ?? ''}`;

function update(node, wanted) {
    if (node.isEqualNode(wanted)) return;
    if (node instanceof Text) {
        node.data = wanted.data;
        return;
    }
    for (const name of node.getAttributeNames().filter(name => !wanted.hasAttribute(name)))
        node.removeAttribute(name);
    for (const {name, value} of wanted.attributes) node.setAttribute(name, value);
    updateChildren(node, [...wanted.childNodes]);
}

function updateChildren(parent, children) {
    const spare = new Map();
    for (const node of parent.childNodes)
        spare.set(identity(node), [...spare.get(identity(node)) ?? [], node]);
    const reused = children.map(child => spare.get(identity(child))?.shift());
    for (const node of [...spare.values()].flat()) node.remove();
    children.forEach((child, index) => {
        const node = reused[index] ?? child;
        update(node, child);
        if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
    });
}

/**
 * Makes these the children of `parent`. Elements that are already there, matched by tag and data-key, are
 * changed in place, so that focus, selection and scrolling survive a live update.
 */
export function render(parent, ...children) {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const item = focused.closest('li');
    updateChildren(parent, [...h('div', {}, ...children).childNodes]);
    if (focused === document.activeElement) return;
    const moved = item && parent.querySelector(`li[data-key="${CSS.escape(item.dataset.key)}"] a`);
    const successor = focused.isConnected ? focused : moved ?? parent;
    if (successor === parent) parent.tabIndex = -1;
    successor.focus({preventScroll: true});
}

/** A table that scrolls by itself on a narrow screen. Each row's first cell is its heading. */
export function table(label, headings, rows) {
    const cell = (content, index) => index ? h('td', {}, content) : h('th', {scope: 'row'}, content);
    const head = h('thead', {}, h('tr', {}, headings.map(heading => h('th', {scope: 'col'}, heading))));
    const body = h('tbody', {}, rows.map(row => h('tr', {}, row.map(cell))));
    return h(
        'div.card.scroll', {tabindex: 0, role: 'group', 'aria-label': label}, h('table', {}, head, body));
}
