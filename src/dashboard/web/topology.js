// The graph with its live figures, summed over the replicas.
import {byId, h, render, table} from './dom.js';
import {about, count, duration, latency, plural} from './format.js';
import {drawGraph} from './graph.js';

export const title = 'Topology';
export const topic = 'topology';

const rate = component =>
    `${about(component.kind === 'spout' ? component.emittedPerSecond : component.executedPerSecond)}/s`;

function card(component) {
    const {id, kind, type, failed, failedPerSecond, latencyMicroseconds, lag} = component;
    const figure = (term, value) => [h('dt', {}, term), h('dd', {}, value)];
    return h(
        `div.node.${kind}.${failedPerSecond ? 'bad' : 'plain'}`, {}, h('strong', {}, id),
        h('span.quiet', {}, `${type} ${kind}`),
        h('dl', {}, figure('Rate', rate(component)), figure('Latency', latency(latencyMicroseconds)),
          figure(failedPerSecond ? '▲ Failing' : 'Failed', count(failed)),
          kind === 'spout' && figure('Lag', count(lag))));
}

function wiring({inputs, reads, writes}) {
    const describe = ({from, stream, grouping, fields}) =>
        `${from}${stream === 'default' ? '' : `/${stream}`} (${[grouping, ...fields].join(' ')})`;
    return [
        ...inputs.map(describe), ...reads.map(name => `reads ${name}`),
        ...writes.map(name => `writes ${name}`)
    ].map(line => h('div', {}, line));
}

function row(component) {
    const {id, latencyMicroseconds, executed, emitted, failed, lag} = component;
    return [
        id, rate(component), latency(latencyMicroseconds), ...[executed, emitted, failed, lag].map(count),
        wiring(component)
    ];
}

export function show({name, active, guarantee, replicas, uptimeMs, components}) {
    const facts =
        [plural(replicas, 'replica'), guarantee.replaceAll('_', ' '), `up for ${duration(uptimeMs)}`];
    render(
        byId('summary'),
        h('div.bar', {}, h('div', {}, h('h1', {}, name), h('p.quiet', {}, facts.join(' · '))),
          active ? h('span.badge.good', {}, '▶ Active') : h('span.badge.warn', {}, '■ Inactive')));
    render(
        byId('components'),
        table(
            'Components',
            ['Component', 'Rate', 'Latency', 'Executed', 'Emitted', 'Failed', 'Lag', 'Inputs and topics'],
            components.map(row)));
    drawGraph(components, card);
}
