"""The setup that a workbook's first reading suggests."""

import numpy as np

from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.setup.kind import Kind

FEWEST_NETWORK_SITES = 4
MOST_SITES_LOOKED_AT = 50
# Medians in mg/L that sewage passes and hardly any river does.
SEWAGE_LEVELS = {"bod5": 40.0, "cbod5": 40.0, "cod": 120.0, "nh4n": 12.0}


def proposed_kind(samples: Samples) -> Kind:
    """Returns a network for many sites that are not mostly influents and effluents, and else a treatment plant."""
    sites = [name for name in samples.site_names if name]
    if len(sites) < FEWEST_NETWORK_SITES:
        return Kind.PLANT
    has_stream_columns = any(column.heading.stream and column.heading.analyte for column in samples.results)
    looked_at = sites[:MOST_SITES_LOOKED_AT]
    if has_stream_columns or 2 * sum(stream_of(site) is not None for site in looked_at) >= len(looked_at):
        return Kind.PLANT
    strong = [
        np.nanmedian(column.values) > SEWAGE_LEVELS[column.heading.analyte]
        for column in samples.results
        if column.heading.analyte in SEWAGE_LEVELS and not np.isnan(column.values).all()
    ]
    return Kind.SEWER if 2 * sum(strong) > len(strong) else Kind.RIVER
