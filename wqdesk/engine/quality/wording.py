"""The words that several queries share."""

from wqdesk.engine.core.text import format_day, tr, trc
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples


def sample_name(samples: Samples, row: int) -> str:
    """Returns "Jan 11", with the site if there are several, or "row 12" for a sample with no date."""
    date = samples.dates[row]
    number = int(samples.rows[row])
    when = format_day(date) or (tr("row {row}", row=number) if number else tr("no date"))
    if len(samples.site_names) > 1 and samples.sites[row]:
        return trc("a day and a site", "{day}, {site}", day=when, site=samples.sites[row])
    return when


def subject(heading: Heading) -> str:
    """Returns a column's name for the start of a sentence. "pH" stays as it is."""
    name = heading.short_name
    return name[0].upper() + name[1:] if name[:2].isalpha() and name[:2].islower() else name
