import os
import re
import stat
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wqdesk.engine.core.folders import cache_folder

ROOT = Path(__file__).parents[1]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It moves the cache by XDG_CACHE_HOME.")


def test_the_lock_pins_every_requirement_by_name_and_version_alone():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"[\w-]+==[\w.]+( ; [^/@]+)?", line)] == []
    pins = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate()]
    versions = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in pins}
    file = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project = file["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"], *file["build-system"]["requires"]]
    for requirement in map(Requirement, wanted):
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier


@pytest.fixture
def shared_cache(tmp_path, monkeypatch):
    """Makes the home's cache unusable, even to root, and gives the place that serves instead."""
    (tmp_path / "a file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"wqdesk-cache-{os.getuid()}"


@on_linux
def test_the_cache_is_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder("kernels") == tmp_path / "wqdesk" / "kernels"
    assert list(cache_folder("kernels").iterdir()) == []


@on_linux
def test_with_no_home_the_cache_is_private_and_lasts(shared_cache):
    assert cache_folder("kernels") == cache_folder("kernels") == shared_cache / "kernels"
    assert stat.S_IMODE(shared_cache.stat().st_mode) == 0o700


@on_linux
@pytest.mark.parametrize("fault", ["open to all", "a link"])
def test_a_cache_that_others_could_write_to_is_not_used(shared_cache, tmp_path, fault):
    if fault == "a link":
        (tmp_path / "elsewhere").mkdir(mode=0o700)
        shared_cache.symlink_to(tmp_path / "elsewhere")
    else:
        shared_cache.mkdir()
        shared_cache.chmod(0o777)
    (cache_folder("kernels") / "compiled").touch()
    assert list(shared_cache.iterdir()) == []
