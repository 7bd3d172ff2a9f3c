// Lays components out in layers, and joins them with arrows wherever the browser has put them.
import {byId, h, render} from './dom.js';

const ARROW_PIXELS = 6;

/**
 * Components come after their inputs. An edge that skips layers gets a waypoint in each, which keeps it clear
 * of the cards there.
 */
function arrange(components) {
    const layers = [];
    const placed = new Map();

    function add(key, depth, sources, component) {
        const node = {key, depth, sources, component, rank: 0};
        (layers[depth] ??= []).push(node);
        placed.set(key, node);
        return node;
    }

    function extend(source, depth) {
        if (source.depth === depth) return source;
        const key = JSON.stringify([source.key, depth]);
        return placed.get(key) ?? add(key, depth, [extend(source, depth - 1)]);
    }

    for (const component of components) {
        const sources = [...new Set(component.inputs.map(input => placed.get(input.from)))];
        const depth = Math.max(-1, ...sources.map(source => source.depth)) + 1;
        add(component.id, depth, sources.map(source => extend(source, depth - 1)), component);
    }
    // Beside their sources, so that few edges cross.
    const pull = ({sources}) => sources.reduce((sum, source) => sum + source.rank, 0) / (sources.length || 1);
    for (const layer of layers)
        layer.sort((a, b) => pull(a) - pull(b)).forEach((node, rank) => node.rank = rank);
    return layers;
}

function drawEdges(layers) {
    const origin = byId('graph').getBoundingClientRect();
    const downward = getComputedStyle(byId('layers')).flexDirection === 'column';
    // Points are [along the flow, across it].
    const at = (along, across) => downward ? `${across} ${along}` : `${along} ${across}`;

    function span({depth, rank}) {
        const box = byId('layers').children[depth].children[rank].getBoundingClientRect();
        const [x, y] = [box.x - origin.x, box.y - origin.y];
        return downward ? {start: y, end: y + box.height, middle: x + box.width / 2} :
                          {start: x, end: x + box.width, middle: y + box.height / 2};
    }

    function edge(source, target) {
        const [from, to] = [span(source), span(target)];
        const back = to.start - ARROW_PIXELS;
        const bend = (from.end + back) / 2;
        const curve = `M${at(from.end, from.middle)}C${at(bend, from.middle)} ${at(bend, to.middle)} ${
            at(back, to.middle)}`;
        const head = `L${at(to.start, to.middle)}M${at(back, to.middle - 4)}L${at(to.start, to.middle)} ${
            at(back, to.middle + 4)}`;
        return h('path', {d: curve + (target.component ? head : `L${at(to.end, to.middle)}`)});
    }

    render(byId('edges'), layers.flat().flatMap(node => node.sources.map(source => edge(source, node))));
}

export function drawGraph(components, card) {
    const layers = arrange(components);
    const view = ({component}) => component ? card(component) : h('div.waypoint');
    render(byId('layers'), layers.map(layer => h('div.layer', {}, layer.map(view))));
    drawEdges(layers);
    window.onresize = () => drawEdges(layers);
}
