"""How the lab sets its BOD bottles, kept with the plant's records."""

from wqdesk.engine.bench.dilutions import BENCH_SETTING, FEWEST_BOTTLES, Bench
from wqdesk.ui.state.window_state import WindowState

KEPT_BY_RELEASE_1_0 = ("bottles", "bottle_ml", "start_oxygen", "seed_oxygen")


def bench_of(workspace: WindowState) -> Bench:
    """Returns the plant's bench. Until it is changed, that is the one in release 1.0's preferences."""
    stored = workspace.setting(BENCH_SETTING)
    if stored is None:
        texts = {name: workspace.preferences.get(f"bench/{name}", "") for name in KEPT_BY_RELEASE_1_0}
        stored = {name: float(text) for name, text in texts.items() if text.replace(".", "", 1).isdecimal()}
        stored["bottles"] = max(FEWEST_BOTTLES, int(stored.get("bottles", Bench.bottles)))
    return Bench.from_setting(stored)
