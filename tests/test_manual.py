"""The manual keeps up with the product."""

import re

import pytest

from wqdesk.engine.core.folders import shipped
from wqdesk.engine.training.methods import METHODS
from wqdesk.engine.training.recipe import OPTIONS

DOCS = shipped("docs")


@pytest.mark.parametrize("page", [*sorted(DOCS.glob("*.md")), DOCS.parent / "README.md"], ids=lambda page: page.name)
def test_every_link_and_picture_leads_somewhere(page):
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_model_and_setting_is_listed():
    lines = (DOCS / "command-line.md").read_text(encoding="utf-8").splitlines()
    for key, settings in {**{f"`{key}`": each.settings for key, each in METHODS.items()}, "any": OPTIONS}.items():
        (line,) = (line for line in lines if line.startswith(f"| {key} |"))
        assert re.findall(r"`(\w+)=", line) == [setting.name for setting in settings]
