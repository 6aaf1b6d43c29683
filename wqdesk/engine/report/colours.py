"""The colours of plots and verdicts, from Okabe and Ito's palette for colour-blind readers, and of quartiles."""

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats
from wqdesk.engine.core.text import format_number, tr
from wqdesk.engine.core.tone import Tone

SERIES = ("#0072B2", "#56B4E9", "#009E73", "#CC79A7", "#7F7F7F", "#8C6D31", "#E69F00", "#D55E00")
"""The oranges come last, since they also mean that something needs action."""
OUTLINE = "#9DB4C8"
TONES = {
    Tone.GOOD: "#0072B2",
    Tone.WATCH: "#D9B300",
    Tone.CONCERN: "#E67E00",
    Tone.ALARM: "#B3261E",
    Tone.MUTED: "#8A8F98",
    Tone.MEASURED: "#1B1F24",
}
QUARTILE_COLORS = ("#A8CDE8", "#4A9BD1", "#8A63D2", "#C2185B")
"""From low to high. Each shows on a light or a dark background."""
PointClass = tuple[str, Bools, str]
"""A name for the legend, which points it holds, and their color."""


def quartile_classes(values: Floats) -> list[PointClass]:
    """Returns the classes that hold any value: first the blanks, then each quartile, named by its range."""
    known = ~np.isnan(values)
    classes: list[PointClass] = [] if known.all() else [(tr("No result"), ~known, TONES[Tone.MUTED])]
    quartiles = np.searchsorted(np.quantile(values[known], [0.25, 0.5, 0.75]), values) if known.any() else values
    for quartile, color in enumerate(QUARTILE_COLORS):
        if (chosen := known & (quartiles == quartile)).any():
            low, high = float(values[chosen].min()), float(values[chosen].max())
            name = format_number(low) if low == high else tr("{low} to {high}", low=low, high=high)
            classes.append((name, chosen, color))
    return classes
