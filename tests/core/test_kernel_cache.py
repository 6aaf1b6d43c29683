import subprocess
import sys

import numpy as np
import pytest

from wqdesk.engine.core import jit


def total(values):
    result = 0.0
    for value in values:
        result += value
    return result


DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "partly zeroed": lambda content: (
        content[: len(content) // 8].ljust(len(content) // 4, b"\0") + content[len(content) // 4 :]
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt_and_then_used_again(tmp_path, monkeypatch, suffix, damage):
    def came_from_the_cache():
        kernel = jit.kernel(total)
        assert kernel(np.arange(4.0)) == 6
        return bool(kernel.stats.cache_hits)

    monkeypatch.setattr(jit.numba.config, "CACHE_DIR", str(tmp_path))
    assert not came_from_the_cache()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert not came_from_the_cache()
    assert came_from_the_cache()


@pytest.mark.parametrize("change", ["a class is gone", "a method is gone"])
def test_numbas_own_cache_serves_if_its_private_names_change(tmp_path, monkeypatch, change):
    monkeypatch.setattr(jit.numba.config, "CACHE_DIR", str(tmp_path))
    if change == "a class is gone":
        monkeypatch.setitem(sys.modules, "wqdesk.engine.core.kernel_cache", None)
    else:
        monkeypatch.setattr("wqdesk.engine.core.kernel_cache.rtsys", object())
    kernels = [jit.kernel(total), jit.kernel(total)]
    assert [kernel(np.arange(4.0)) for kernel in kernels] == [6, 6]
    assert [bool(kernel.stats.cache_hits) for kernel in kernels] == [False, True]


def test_a_prediction_kernel_loads_without_numbas_memory_manager():
    program = """
import numpy as np
from wqdesk.engine.models.trees_kernel import LEAF, predict_trees
from numba.core.runtime import rtsys

links, numbers = np.array([[LEAF, 0, 0]], np.int32), np.array([[0, 7, 0, 9]], np.float32)
x, walkers, out = np.zeros((1, 1), np.float32), np.zeros((1, 2), np.int32), np.zeros(1)
predict_trees(links, numbers, np.zeros(1, np.int32), np.ones(1), x, walkers, out)
print(out[0], rtsys._init)
"""
    # The first run may have to compile it.
    *_, printed = (subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(2))
    assert printed.split() == ["7.0", "False"]
