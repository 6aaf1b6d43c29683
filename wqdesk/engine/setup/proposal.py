"""The setup that a workbook's first reading suggests."""

import numpy as np

from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.setup.kind import Kind

FEWEST_NETWORK_SITES = 4
# Medians in mg/L that sewage passes and hardly any river does.
SEWAGE_LEVELS = {"bod5": 40.0, "cbod5": 40.0, "cod": 120.0, "nh4n": 12.0}


def proposed_kind(samples: Samples) -> Kind:
    """Returns a network for many sites with no influent or effluent among them, and else a treatment plant."""
    sites = [name for name in samples.site_names if name]
    has_streams = any(column.heading.stream for column in samples.results) or any(map(stream_of, sites))
    if len(sites) < FEWEST_NETWORK_SITES or has_streams:
        return Kind.PLANT
    strong = [
        np.nanmedian(column.values) > SEWAGE_LEVELS[column.heading.analyte]
        for column in samples.results
        if column.heading.analyte in SEWAGE_LEVELS and not np.isnan(column.values).all()
    ]
    return Kind.SEWER if 2 * sum(strong) > len(strong) else Kind.RIVER
