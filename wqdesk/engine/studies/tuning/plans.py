"""What to try when tuning: the three papers' searches, and each model's usual values."""

import math
import re
from collections.abc import Mapping
from dataclasses import field, replace

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.learners.settings import Setting, Settings, Value, complete
from wqdesk.engine.training.methods import METHODS


@frozen
class Plan:
    model: str
    grid: Mapping[str, tuple[Value, ...]]
    """The values to try for each setting. A greedy search takes the settings in this order."""
    start: Settings = field(default_factory=dict)
    """The default to beat, where it is not the model's own. It also holds whatever the grid leaves alone."""
    greedy: bool = False

    @property
    def settings(self) -> dict[str, Setting]:
        return {setting.name: setting for setting in METHODS[self.model].settings}

    @property
    def default(self) -> dict[str, Value]:
        return complete(self.settings.values(), self.start)

    @property
    def count(self) -> int:
        lengths = [len(values) for values in self.grid.values()]
        return sum(lengths) if self.greedy else math.prod(lengths)

    def text_of(self, name: str) -> str:
        """Returns a setting's values as they would be typed."""
        setting = self.settings[name]
        return "; ".join(map(setting.show, self.grid.get(name, (self.default[name],))))

    def edited(self, texts: Mapping[str, str]) -> "Plan":
        """Returns the plan with typed values. Several are searched, one is held fixed, and none is the default."""
        grid = dict(self.grid)
        start = dict(self.start)
        for name, text in texts.items():
            values = _parse_values(self.settings[name], text)
            if len(values) > 1:
                grid[name] = values
            else:
                grid.pop(name, None)
                start[name] = values[0] if values else self.settings[name].default
        if not grid:
            text = tr("There is nothing to tune. Give a setting two values or more, such as 3; 5.")
            raise UserError("bad_setting", text)
        return replace(self, grid=grid, start=start)


def _parse_values(setting: Setting, text: str) -> tuple[Value, ...]:
    """Returns the values in a typed list. A comma with no space is a decimal mark, or parts a network's layers."""
    if setting.pattern:
        separator = ";"
    elif setting.choices:
        separator = ";|, "
    else:
        # A space parts two numbers, but not the words of a value such as "no limit".
        separator = r";|,\s+|(?<=\d)\s+|\s+(?=\d)"
    words = [part.strip() for part in re.split(separator, text) if part.strip()]
    if isinstance(setting.default, float):
        words = [word.replace(",", ".") for word in words]
    keys = {shown.casefold(): key for key, shown in setting.choices.items()}
    return tuple(dict.fromkeys(setting.parse(keys.get(word.casefold(), word)) for word in words))


_SEWER_GRID: dict[str, tuple[Value, ...]] = {
    "hidden": ("3", "5", "7", "9", "11", "3,3", "5,5", "7,7"),
    "alpha": (1e-4, 1e-3, 1e-2),
    "activation": ("tanh", "relu"),
}
_SEWER_NETWORK = {"hidden": "7", "scaling": "minmax"}
RIVER_NETWORK = {
    "hidden": "100",
    "activation": "relu",
    "optimiser": "adam",
    "learning_rate": 1e-3,
    "epochs": 200,
    "early_stopping": False,
}
RIVER_FOREST = {"trees": 100, "min_leaf": 1}

PAPER_PLANS = {
    "sewer": Plan("bp", _SEWER_GRID, _SEWER_NETWORK),
    "sewer-adam": Plan(
        "bp",
        {**_SEWER_GRID, "learning_rate": (1e-3, 1e-2)},
        {**_SEWER_NETWORK, "optimiser": "adam"},
    ),
    "river-bp": Plan(
        "bp",
        {
            "hidden": ("100", "100,50", "100,100", "100,50,50", "100,100,50"),
            "activation": ("relu", "tanh"),
            "alpha": (1e-5, 1e-4, 5e-4, 1e-3),
            "learning_rate": (1e-4, 5e-4, 1e-3, 3e-3),
        },
        RIVER_NETWORK,
    ),
    "river-rf": Plan(
        "rf",
        {
            "trees": (100, 200, 300, 400, 500),
            "max_depth": (0, 6, 8, 10, 12),
            "min_split": (2, 5, 10),
            "min_leaf": (1, 2, 4),
        },
        RIVER_FOREST,
    ),
    "effluent": Plan(
        "boostforest",
        {
            "trees": (10, 20, 30, 40, 50, 60, 70),
            "bootstrap_rate": (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9),
            "min_leaf": (1, 2, 3, 4, 5, 6, 7),
        },
        greedy=True,
    ),
}


def plans() -> dict[str, Plan]:
    """Returns the papers' own plans, and then one for each model that has values worth trying."""
    grids = {
        key: {each.name: each.search for each in method.settings if each.search} for key, method in METHODS.items()
    }
    usual = {key: Plan(key, grid) for key, grid in grids.items() if grid}
    return PAPER_PLANS | usual
