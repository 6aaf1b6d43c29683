from hypothesis import given
from hypothesis import strategies as st

from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.logbook.record_linkage import pair
from wqdesk.engine.logbook.same_sample import DAY, Days, SampleRecord

# Few names, sites, days and values, so that samples often look alike.
LABELS = st.tuples(
    st.sampled_from(["", "a", "b"]), st.sampled_from(["", "x", "y"]), st.sampled_from([None, DAY, 2 * DAY])
)
SAMPLES = st.lists(st.tuples(LABELS, st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=12, unique=True)


@given(SAMPLES, st.randoms(use_true_random=False), st.integers(0, 12))
def test_results_reach_their_own_samples_in_any_order_and_among_unlogged_rows(samples, random, logged_count):
    def seen(key, row, result):
        labels, cod, tp = samples[key]
        return SampleRecord(*labels, "lab.xlsx", row, {"cod": (cod, 0), "tp": (tp, 0)}, result)

    logged = {key: seen(key, key + 2, None) for key in range(min(logged_count, len(samples)))}
    order = random.sample(range(len(samples)), len(samples))
    pairs, doubtful = pair(
        {row: seen(key, row + 2, (key, 0)) for row, key in enumerate(order)}, logged, Days(range(1, 3), 3), SILENT
    )
    assert pairs == {row: key for row, key in enumerate(order) if key in logged} and not doubtful
