"""The headline scenario as one SVG bar chart."""

from bench.catalog import HEADLINE
from bench.report import number
from bench.results import Results

_LABELS = {
    "floor": "Consume and decode only",
    "sleet": "Sleet with Redis, exactly once",
    "flink": "Flink, exactly once",
    "flink-alo": "Flink, at least once",
    "streams": "Kafka Streams, exactly once",
    "streams-alo": "Kafka Streams, at least once",
    "storm": "Storm, at least once",
}
_COLOURS = {"sleet": "#1769aa", "floor": "#d5dae0"}
_PEER_COLOUR = "#8d99a6"
_WIDTH, _TOP, _LEFT, _BAR_MAX, _ROW = 760, 68, 230, 450, 32


def as_svg(results: Results) -> str:
    measured = (
        (spread, system)
        for system in _LABELS
        if (spread := results.spreads(HEADLINE, system).get("readings_per_cpu_s"))
    )
    bars = sorted(measured, reverse=True)
    if not bars:
        raise ValueError(f"the chart needs results of the {HEADLINE} scenario")
    scale = _BAR_MAX / max(spread.highest for spread, _ in bars)
    height = _TOP + _ROW * len(bars) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="16" y="26" font-size="16" font-weight="bold">Readings per CPU-second</text>',
        '<text x="16" y="46" fill="#59636e">JSON from 10,000 devices. Bars are medians; '
        "lines span the slowest and fastest run.</text>",
    ]
    for row, (spread, system) in enumerate(bars):
        top = _TOP + row * _ROW
        low, high = _LEFT + spread.lowest * scale, _LEFT + spread.highest * scale
        parts += [
            f'<text x="{_LEFT - 10}" y="{top + 16}" text-anchor="end">{_LABELS[system]}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{spread.median * scale:.1f}" height="22" '
            f'fill="{_COLOURS.get(system, _PEER_COLOUR)}"/>',
            f'<path d="M{low:.1f} {top + 11}H{high:.1f}" stroke="#1f2328" stroke-width="1.5"/>',
            f'<text x="{high + 8:.1f}" y="{top + 16}">{number(spread.median)}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
