"""Model files of format 1, which between them hold every fitted form and kind of memory.

Every later version must open them, so they are never made again. They were trained on the first 60 rows of
samples.csv, which is simulated.
"""

from pathlib import Path

import numpy as np
import pytest

from wqdesk.engine.models.model_file import load_model
from wqdesk.engine.prediction.estimating import estimate
from wqdesk.engine.report.on_model import model_page
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read

HERE = Path(__file__).parent
# Estimate, lower and upper, for a complete sample and for one that lacks an input.
KEPT = {
    "blend-1.wqmodel": [[19.02, 14.8257, 24.3687], [161.9486, 121.3896, 215.2226]],
    "network-1.wqmodel": [[15.3613, 6.6527, 35.5567], [161.9486, 86.3989, 301.0046]],
    "kernel-1.wqmodel": [[38.5486, 17.4634, 85.0209], [115.3942, 48.3107, 273.2665]],
    "ratio-1.wqmodel": [[19.8149, 14.3169, 27.3247], [161.9111, 125.4809, 208.3219]],
}


@pytest.mark.parametrize("name", KEPT)
def test_it_gives_the_same_numbers_and_card_and_can_be_trained_again(name):
    model, samples = load_model(HERE / name), read([HERE / "samples.csv"]).samples
    estimates = estimate(model, samples)
    numbers = np.column_stack([estimates.estimate, estimates.lower, estimates.upper])[[69, 71]]
    assert numbers == pytest.approx(np.array(KEPT[name]), rel=1e-5)
    assert "60 samples" in str(model_page(model))
    assert train(samples, Recipe.from_json(model.card.recipe)).card.title == model.card.title
