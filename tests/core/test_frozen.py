import copy
import math
from dataclasses import FrozenInstanceError, dataclass, field, replace
from functools import cached_property

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wqdesk.engine.core.frozen import frozen


def reading_class(decorator):
    @decorator
    class Reading:
        value: float
        unit: str = "mg/L"
        remark: str = field(default="", compare=False, repr=False)
        flags: tuple = field(default=(), hash=False)

        @cached_property
        def doubled(self):
            return 2 * self.value

    return Reading


Ours = reading_class(frozen)
Standard = reading_class(dataclass(frozen=True))
FIELDS = st.tuples(*(st.sampled_from(each) for each in ([1.0, 2.0, math.nan], "ab", "xy", [(), (1,)])))


@given(FIELDS, FIELDS)
def test_it_compares_hashes_and_prints_as_a_frozen_dataclass_does(one, other):
    assert (Ours(*one) == Ours(*other)) == (one[0] is other[0] and one[1] == other[1] and one[3] == other[3])
    assert hash(Ours(*one)) == hash(Standard(*one))
    assert repr(Ours(*one)) == repr(Standard(*one))
    assert Ours(*one) != Standard(*one)


def test_a_field_cannot_be_changed_or_deleted():
    reading = Ours(1.0)
    with pytest.raises(FrozenInstanceError, match=r"Reading\.unit"):
        reading.unit = "g/L"
    with pytest.raises(FrozenInstanceError):
        del reading.value
    assert reading == Ours(1.0, "mg/L")


def test_copies_and_cached_properties_work():
    reading = Ours(1.0)
    assert (reading.doubled, replace(reading, value=3.0).doubled) == (2.0, 6.0)
    assert copy.deepcopy(reading) == reading


def test_without_eq_an_instance_is_equal_only_to_itself():
    by_identity = reading_class(frozen(eq=False))
    reading = by_identity(1.0)
    assert len({reading, reading, by_identity(1.0)}) == 2
