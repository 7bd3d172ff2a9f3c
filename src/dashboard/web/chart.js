// A device's hours as a chart, over its allowed band and its excursions.
import './chart.min.js';

import {celsius, DAY, HOUR, moment} from './format.js';

const {Chart} = /** @type {any} */ (window);
const TICK_PIXELS = 80;
const TICK_HOURS = [1, 2, 3, 6, 12, 24];
const HATCH_PIXELS = 8;
const EXCURSION_PIXELS_MIN = 4;

const colour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Each hour's value in its middle. A missing hour breaks the line. */
function points(hours, field, to) {
    return hours.flatMap((hour, index) => {
        const point = {x: Math.min(hour.start + HOUR / 2, to), y: hour[field], start: hour.start};
        return index && hour.start - hours[index - 1].start > HOUR ? [{x: hour.start, y: null}, point] :
                                                                     [point];
    });
}

/** Ticks on whole local hours or days, whatever the clocks do. */
function placeTicks(axis) {
    const wanted = (axis.max - axis.min) / HOUR / Math.max(2, axis.chart.width / TICK_PIXELS);
    const hours = TICK_HOURS.find(step => step >= wanted) ?? Math.ceil(wanted / 24) * 24;
    const date = new Date(axis.min);
    axis.ticks = [];
    for (date.setHours(0, 0, 0, 0); date <= axis.max; date.setHours(date.getHours() + hours)) {
        if (date >= axis.min) axis.ticks.push({value: date.getTime()});
    }
}

function tickLabel(ms) {
    const date = new Date(ms);
    return date.getHours() && this.max - this.min < 7 * DAY ?
        date.toLocaleTimeString(undefined, {timeStyle: 'short'}) :
        date.toLocaleDateString(undefined, {month: 'short', day: 'numeric'});
}

function drawBand({ctx, chartArea, scales}, {low, high}) {
    const top = high == null ? chartArea.top : scales.y.getPixelForValue(high);
    const bottom = low == null ? chartArea.bottom : scales.y.getPixelForValue(low);
    ctx.fillStyle = colour('good-wash');
    ctx.fillRect(chartArea.left, top, chartArea.width, bottom - top);
    ctx.strokeStyle = ctx.fillStyle = colour('good');
    ctx.font = `12px ${Chart.defaults.font.family}`;
    ctx.lineWidth = 2.5;
    ctx.setLineDash([6, 4]);
    for (const [limit, y, textY] of [[high, top, top - 5], [low, bottom, bottom + 14]]) {
        if (limit == null) continue;
        ctx.stroke(new Path2D(`M${chartArea.left} ${y}H${chartArea.right}`));
        ctx.fillText(`Limit ${celsius(limit)}`, chartArea.left + 6, textY);
    }
    ctx.lineWidth = 1;
    ctx.setLineDash([]);
}

function drawExcursions({ctx, chartArea, scales}, excursions) {
    const {top, bottom, height} = chartArea;
    const spans = new Path2D();
    for (const {openedAt, endedAt} of excursions) {
        const left = scales.x.getPixelForValue(Math.max(openedAt, scales.x.min));
        const right = scales.x.getPixelForValue(Math.min(endedAt ?? Infinity, scales.x.max));
        const width = Math.max(right - left, EXCURSION_PIXELS_MIN);
        spans.rect(right - width, top, width, height);
    }
    ctx.clip(spans);
    ctx.fillStyle = colour('bad-wash');
    ctx.fill(spans);
    ctx.strokeStyle = colour('bad');
    for (let x = chartArea.left - height; x < chartArea.right; x += HATCH_PIXELS)
        ctx.stroke(new Path2D(`M${x} ${bottom}L${x + height} ${top}`));
}

// An hour with no neighbour has no line to show it.
const pointRadius = ({dataset: {data}, dataIndex}) =>
    (data[dataIndex - 1]?.y ?? data[dataIndex + 1]?.y) == null ? 3 : 0;

const tooltip = {
    displayColors: false,
    filter: ({raw}) => raw.y != null,
    callbacks: {
        title: ([item]) => item && `Hour from ${moment(item.raw.start)}`,
        label: ({dataset, raw}) => `${dataset.label} ${celsius(raw.y)}`,
    },
};

function scales({device, from, to}) {
    const limits = [device.low, device.high].filter(limit => limit != null);
    const grid = {color: colour('line'), drawBorder: false};
    const x = {type: 'linear', min: from, max: to, afterBuildTicks: placeTicks};
    const y = {suggestedMin: Math.min(...limits) - 1, suggestedMax: Math.max(...limits) + 1};
    return {
        x: {...x, grid, ticks: {color: colour('quiet'), callback: tickLabel, maxRotation: 0}},
        y: {...y, grid, ticks: {color: colour('quiet'), callback: celsius, maxTicksLimit: 8}},
    };
}

function datasets({hours, to}) {
    const style =
        {borderColor: colour('accent'), backgroundColor: colour('spread'), borderWidth: 0.5, pointRadius};
    return [
        {...style, label: 'Max', data: points(hours, 'max', to), fill: '+2'},
        {...style, label: 'Mean', data: points(hours, 'average', to), borderWidth: 2.5},
        {...style, label: 'Min', data: points(hours, 'min', to)},
    ];
}

/** Returns the function that draws a device's hours and excursions from one time to another. */
export function historyChart(canvas) {
    let shown;

    function beforeDraw(chart) {
        if (!shown) return;
        chart.ctx.save();
        drawBand(chart, shown.device);
        drawExcursions(chart, shown.excursions);
        chart.ctx.restore();
    }

    Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
    const chart = new Chart(canvas, {
        type: 'line',
        plugins: [{id: 'backdrop', beforeDraw}],
        options: {
            animation: false,
            maintainAspectRatio: false,
            interaction: {mode: 'index', intersect: false},
            plugins: {legend: {display: false}, tooltip},
        },
    });
    return history => {
        shown = history;
        chart.data.datasets = datasets(history);
        chart.options.scales = scales(history);
        chart.update();
    };
}
