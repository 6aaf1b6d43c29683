"""The colours of plots and verdicts, from Okabe and Ito's palette for colour-blind readers."""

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
