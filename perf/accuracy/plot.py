"""Simulated against measured cycles, on logarithmic axes, as SVG."""

import math
from html import escape

from launches import Workload

SIDE, LEFT, TOP, RIGHT, BOTTOM = 440, 64, 16, 24, 52  # pixels
TUNING_COLOUR, SET_ASIDE_COLOUR = "#1f6fb4", "#d1600f"
BAND = 1.3


def marker(x: float, y: float, set_aside: bool, title: str = "") -> str:
    tip = f"<title>{escape(title)}</title>" if title else ""
    if set_aside:
        return (f'<path d="M{x:.1f} {y - 5:.1f}l5 5l-5 5l-5 -5z" fill="{SET_ASIDE_COLOUR}" '
                f'stroke="#fff">{tip}</path>')
    return (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{TUNING_COLOUR}" stroke="#fff">'
            f'{tip}</circle>')


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{more}>{words}</text>'


def correlation_plot(workloads: list[Workload]) -> str:
    cycles = [count for workload in workloads for count in workload.sums("cycles")]
    low, high = math.floor(math.log10(min(cycles))), math.floor(math.log10(max(cycles))) + 1

    def x(count: float) -> float:
        return LEFT + SIDE * (math.log10(count) - low) / (high - low)

    def y(count: float) -> float:
        return TOP + SIDE - (x(count) - LEFT)

    def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
        return f'<path d="M{x(x1):.1f} {y(y1):.1f}L{x(x2):.1f} {y(y2):.1f}" {style}/>'

    width, height, least, most = LEFT + SIDE + RIGHT, TOP + SIDE + BOTTOM, 10 ** low, 10 ** high
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             'font-family="sans-serif" font-size="13" fill="#222">',
             '<rect width="100%" height="100%" fill="#fff"/>']
    for power in range(low, high + 1):
        tick, label = 10 ** power, f'10<tspan dy="-5" font-size="10">{power}</tspan>'
        parts += [line(tick, least, tick, most, 'stroke="#e4e4e4"'),
                  line(least, tick, most, tick, 'stroke="#e4e4e4"'),
                  text(x(tick), TOP + SIDE + 20, label), text(LEFT - 8, y(tick) + 4, label, "end")]
    dashed = 'stroke="#888" stroke-dasharray="4 3"'
    parts += [line(least, least, most, most, 'stroke="#555"'),
              line(least, least * BAND, most / BAND, most, dashed),
              line(least / (2 - BAND), least, most, most * (2 - BAND), dashed),
              text(LEFT + SIDE / 2, height - 10, "H100 cycles"),
              text(-TOP - SIDE / 2, 18, "Simulated cycles", more=' transform="rotate(-90)"')]
    for workload in workloads:
        simulated, hardware = workload.sums("cycles")
        parts.append(marker(x(hardware), y(simulated), workload.set_aside,
                            f"{workload.name} {workload.variant}"))
    for row, name in enumerate(("Used for tuning", "Set aside")):
        parts += [marker(LEFT + 20, TOP + 20 + 20 * row, bool(row)),
                  text(LEFT + 32, TOP + 24 + 20 * row, name, "start")]
    parts += [f'<path d="M{LEFT + 12} {TOP + 60}h16" {dashed}/>',
              text(LEFT + 32, TOP + 64, f"{BAND - 1:.0%} error", "start"), "</svg>"]
    return "\n".join(parts) + "\n"
