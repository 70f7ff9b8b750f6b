"""Size over time as SVG: one panel for each finding, with both axes logarithmic."""

import math

Series = list[tuple[float, int]]

COLOURS = ["#0b6bcb", "#d1600f", "#2e8540", "#8a4fb5"]
WIDTH, HEIGHT, LEFT, TOP, GAP = 240, 190, 56, 34, 30


def x_of(seconds: float) -> float:
    return WIDTH * math.log10(max(seconds, 0.1) / 0.1) / math.log10(200 / 0.1)


def y_of(operations: int) -> float:
    return HEIGHT * (1 - math.log10(max(operations, 1)) / 3)


def text(x: float, y: float, words: object, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def panel(index: int, name: str, reducers: dict[str, Series]) -> list[str]:
    parts = [f'<g transform="translate({LEFT + index * (WIDTH + GAP)} {TOP})">', text(WIDTH / 2, -12, name)]
    for seconds in (0.1, 1, 10, 100):
        parts += [f'<path d="M{x_of(seconds):.0f} 0V{HEIGHT}" stroke="#ddd"/>']
        parts += [text(x_of(seconds), HEIGHT + 16, f"{seconds} s")]
    for operations in (1, 10, 100, 1000):
        parts += [f'<path d="M0 {y_of(operations):.0f}H{WIDTH}" stroke="#ddd"/>']
        parts += [text(-6, y_of(operations) + 4, operations, "end")] * (index == 0)
    for colour, series in zip(COLOURS, reducers.values(), strict=True):
        steps = "".join(f"H{x_of(seconds):.1f}V{y_of(operations):.1f}" for seconds, operations in series)
        parts += [f'<path d="M0 {y_of(series[0][1]):.1f}{steps}" fill="none" stroke="{colour}" stroke-width="2"/>']
    return [*parts, "</g>"]


def plot(charts: dict[str, dict[str, Series]]) -> str:
    width, height = LEFT + len(charts) * (WIDTH + GAP), TOP + HEIGHT + 56
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif"'
        ' font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<g transform="rotate(-90)">{text(-TOP - HEIGHT / 2, 14, "operations")}</g>',
    ]
    for index, (name, reducers) in enumerate(charts.items()):
        parts += panel(index, name, reducers)
    for index, (colour, name) in enumerate(zip(COLOURS, next(iter(charts.values())), strict=True)):
        parts += [text(LEFT + index * 120, height - 12, f"━ {name}", "start", colour)]
    return "\n".join([*parts, "</svg>\n"])
