"""Model files of formats 1 and 2, which between them hold every fitted form and kind of memory.

Every later version must open them, so they are never made again. They were trained on the first rows of
samples.csv, which is simulated. placed-2.wqmodel was trained under a setup.
"""

from pathlib import Path

import numpy as np
import pytest

from wqdesk.engine.models.model_file import load_model, model_to_bytes
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.views.model import model_page
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.setup_file import SetupFile, under_setup

HERE = Path(__file__).parent
# Estimate, lower and upper, for a complete sample and for one that lacks an input.
KEPT = {
    "blend-1.wqmodel": [[20.0905, 15.9664, 25.2452], [161.9486, 124.9287, 209.1046]],
    "network-1.wqmodel": [[15.3613, 7.8682, 30.0564], [161.9486, 96.0007, 271.0174]],
    "kernel-1.wqmodel": [[38.5486, 17.6074, 84.372], [115.3942, 48.8321, 270.4063]],
    "ratio-1.wqmodel": [[19.8149, 14.5561, 26.8838], [161.9111, 125.2422, 208.7353]],
    "bank-2.wqmodel": [[20.1057, 15.4079, 26.2154], [159.2098, 123.9285, 204.3859]],
    "trees-2.wqmodel": [[20.1661, 15.785, 25.7386], [158.6132, 118.6475, 211.8019]],
    "placed-2.wqmodel": [[19.5255, 15.7676, 24.1446], [161.9486, 128.8567, 202.8267]],
    "median-2.wqmodel": [[19.7922, 14.2426, 27.4902], [160.7949, 121.6596, 212.4266]],
}


@pytest.mark.parametrize("name", KEPT)
def test_it_gives_the_same_numbers_and_card_and_can_be_trained_again(name):
    model, samples = load_model(HERE / name), read([HERE / "samples.csv"]).samples
    estimates = estimate(model, samples)
    numbers = np.column_stack([estimates.estimate, estimates.lower, estimates.upper])[[69, 71]]
    assert numbers == pytest.approx(np.array(KEPT[name]), rel=1e-5)
    assert ("65 samples" if name == "trees-2.wqmodel" else "60 samples") in str(model_page(model))
    assert train(samples, Recipe.from_json(model.card.recipe)).card.title == model.card.title


@pytest.mark.parametrize("name", KEPT)
def test_it_gives_the_same_numbers_under_a_setup_with_its_columns_placed(name):
    reading = read([HERE / "samples.csv"])
    setup = propose(reading)
    for column in setup.results:
        setup = setup.with_column_at(column, "Effluent")
    estimates = estimate(load_model(HERE / name), under_setup(reading, SetupFile(setup)).samples)
    assert estimates.upper[[69, 71]] == pytest.approx(np.array(KEPT[name])[:, 2], rel=1e-5)


@pytest.mark.parametrize("name", KEPT)
def test_it_keeps_the_bytes_by_which_a_logbook_knows_it(name):
    assert model_to_bytes(load_model(HERE / name)) == (HERE / name).read_bytes()
