import contextlib
import datetime as dt
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wqdesk.engine.compliance.frequency import Frequency, Per, parse_frequency
from wqdesk.engine.compliance.limit_columns import columns_of
from wqdesk.engine.compliance.limits import (
    Limit,
    Mean,
    NondetectRule,
    Period,
    Quantity,
    WeekRule,
    limit_from_stored,
    limit_to_stored,
)
from wqdesk.engine.compliance.permit_details import Monitored, PermitDetails, details_from_json, details_to_json
from wqdesk.engine.compliance.permit_file import (
    Permit,
    load_permit,
    parse_permit,
    permit_text,
    read_permit,
    save_permit,
)
from wqdesk.engine.compliance.presets import presets
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import write_file
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.report.views.presets import preset_notes, preset_title
from wqdesk.engine.samples.headings import describe

names = st.text(max_size=12)
numbers = st.floats(0, 100)
days = {
    "first_day": st.none() | st.dates(max_value=dt.date(2025, 1, 1)),
    "last_day": st.none() | st.dates(dt.date(2025, 1, 1)),
}
common = {"target": names, "site": names, "source": names, "value": numbers, **days}
common |= {
    "sample_type": names,
    "frequency": st.none() | st.builds(Frequency, st.integers(1, 999), st.sampled_from(Per)),
}
rules = {name: st.sampled_from(kind) for name, kind in (("period", Period), ("mean", Mean), ("week_rule", WeekRule))}
limits = st.one_of(
    st.builds(Limit, **common, **rules, is_maximum=st.booleans(), unit=st.sampled_from(["", "µg/L", "mg/L as NO3"])),
    st.builds(Limit, **common, quantity=st.just(Quantity.LOAD), unit=st.just("lb/d"), flow=names),
    st.builds(
        Limit,
        **common,
        quantity=st.just(Quantity.REMOVAL),
        unit=st.just("%"),
        is_maximum=st.just(False),
        by_load=st.booleans(),
        influent=names,
    ),
    st.builds(
        Limit,
        **common,
        allows_failures=st.just(True),
        or_removal=st.none() | numbers,
        cap=st.none() | st.floats(100, 200),
        nondetects=st.sampled_from(NondetectRule),
    ),
)


@given(st.lists(limits, min_size=1, max_size=4, unique=True))
def test_limits_come_back_from_a_file_and_from_a_logbook(written):
    assert parse_permit(permit_text(written)) == Permit(tuple(written))
    assert [limit_from_stored(json.loads(json.dumps(limit_to_stored(each)))) for each in written] == written


@given(
    st.dictionaries(
        st.sampled_from(["test", "value", "unit", "period", "quantity", "at_least", "from", "cap", "site", "perod"]),
        st.sampled_from(
            ['"BOD5"', "30", "nan", "1e999", "9" * 400, "true", "[1]", "{}", '"load"', "2026-01-02", "07:30:00"]
        ),
    ),
    st.just("") | st.text(max_size=5),
)
def test_any_file_gives_sound_limits_or_a_plain_error(entry, noise):
    entry = {"test": '"BOD5"', "value": "30", **entry}
    with contextlib.suppress(UserError):
        (limit,) = parse_permit(
            "[[limits]]\n" + "".join(f"{key} = {text}\n" for key, text in entry.items()) + noise
        ).limits
        assert limit.value == 30 and isinstance(limit.target, str) and "perod" not in entry


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'limits = [{ test = "BOD5", value = 30 }, { test = "SS", value = "30" }]', "Limit 2 .*must be a number"),
        (b'limits = [{ test = "BOD5", value = 30, period = "month" }]', "calendar_month"),
        (b'limits = [{ test = "BOD5", value = 30, quantity = "load" }]', "kg/d or lb/d"),
        (b'limit = [{ test = "BOD5", value = 30 }]', "no list named"),
        (b"limits = [{ test = BOD5 }]", "line 1"),
        (b'limits = [{ test = "BOD5", value = 30, frequency = "0/week" }]', "not a sampling frequency"),
        (b'limits = [{ test = "BOD5", value = 30, or_removal = 170 }]', "from 0 to 100"),
        (b'limits = [{ test = "SS", value = 30, accepts_cbod = true }]', "Only a limit on BOD5"),
        (b'report_only = ["Flow"]\nlimits = [{ test = "SS", value = 30 }]', "report_only"),
        (b"PK\x03\x04\xff", "not a text file"),
    ],
)
def test_a_faulty_file_names_its_fault(tmp_path, content, said):
    (tmp_path / "permit.toml").write_bytes(content)
    with pytest.raises(UserError, match=f"permit.toml.*{said}"):
        load_permit(tmp_path / "permit.toml")


def test_keys_at_the_top_are_for_every_limit_and_units_have_their_defaults():
    found = parse_permit('nondetects = "zero"\nlimits = [{test = "BOD5", value = 30}, {test = "pH", value = 9}]')
    assert [(each.unit, each.nondetects) for each in found.limits] == [("mg/L", "zero"), ("", "zero")]


def test_every_preset_is_described_and_can_be_saved(tmp_path):
    assert len({preset_title(each) for each in presets()}) == len(presets())
    for preset in presets():
        save_permit(tmp_path / "permit.toml", list(preset.entries))
        assert load_permit(tmp_path / "permit.toml") == list(preset.entries)
        assert preset_notes(preset) and all(each.source for each in list(preset.entries))


def test_a_plain_limit_is_stored_as_the_first_release_did():
    stored = json.dumps(limit_to_stored(Limit(30, "BOD5", first_day=dt.date(2025, 1, 2))))
    assert stored == (
        '{"value": 30.0, "target": "BOD5", "site": "", "is_maximum": true, "period": "sample", '
        '"first_day": "2025-01-02", "last_day": null, "source": "", "unit": ""}'
    )


@pytest.mark.parametrize(
    ("text", "meant"),
    [("3/week", "3/week"), (" 2 per Month", "2/month"), ("5x/week", "5/week"), ("Quarterly", "1/quarter")],
)
def test_a_frequency_is_read_as_permits_print_it(text, meant):
    assert str(parse_frequency(text)) == meant


@pytest.mark.parametrize(
    ("test", "value", "is_refused"),
    [
        ("Effluent DO", 5, True),
        ("Effluent chlorine residual", 0.5, True),
        ("TRC", 0.02, True),
        ("Effluent pH", 7, True),
        ("Effluent pH", 7.1, False),
        ("Effluent chloride", 250, False),
        ("Chlorophyll a", 20, False),
    ],
)
def test_a_limit_that_is_often_a_minimum_must_say_which_way_it_goes(tmp_path, test, value, is_refused):
    path = tmp_path / "permit.toml"
    path.write_text(f'limits = [{{ test = "{test}", value = {value} }}]')
    permit = read_permit(path)
    assert bool(permit.undirected) == is_refused
    with pytest.raises(UserError, match="minimum or a maximum") if is_refused else contextlib.nullcontext():
        load_permit(path)
    assert not parse_permit(permit_text(permit.limits)).undirected


def test_a_chlorine_maximum_that_release_1_1_saved_needs_no_direction(tmp_path):
    saved = b'[[limits]]\ntest = "Effluent chlorine"\nvalue = 0.02\nunit = "mg/L"\n'
    write_file(tmp_path / "permit.toml", FileType.PERMIT, saved)
    assert load_permit(tmp_path / "permit.toml") == [Limit(0.02, "Effluent chlorine", unit="mg/L")]


def test_the_permit_number_outfall_and_reported_parameters_are_kept():
    details = PermitDetails("TX0012345", "001", (Monitored("Flow", Frequency(1, Per.DAY), "Meter"), Monitored("TN")))
    assert parse_permit(permit_text([Limit(30, "BOD5")], details)).details == details
    assert details_from_json(json.loads(json.dumps(details_to_json(details)))) == details


def test_a_limit_that_accepts_cbod_prefers_bod_and_never_takes_the_influent():
    limit = Limit(25, "Effluent BOD5", unit="mg/L", accepts_cbod=True)
    raw, inhibited, plain = (describe([name]) for name in ("Influent CBOD5", "Effluent CBOD5", "Effluent BOD5"))
    assert columns_of(limit, [raw, inhibited])[0].heading == inhibited
    assert columns_of(limit, [raw, inhibited, plain])[0].heading == plain
    assert columns_of(limit, [raw])[0].heading is None
    assert columns_of(Limit(25, "Effluent BOD5", unit="mg/L"), [raw, inhibited])[0].heading is None
