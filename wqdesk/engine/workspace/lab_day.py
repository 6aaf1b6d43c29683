"""The workspace as the day's answer and the lab's reports see it, today or on another day."""

import datetime as dt
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wqdesk.engine.bench.batches import BATCH_KIND
from wqdesk.engine.bench.dilutions import BENCH_SETTING, Bench
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.permit_details import PERMIT_SETTING, details_from_json
from wqdesk.engine.compliance.series import has_skill
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.workspace.pipeline import assess_sheet
from wqdesk.engine.workspace.workspace import Workspace


def lab_on(workspace: Workspace, day: dt.date | None = None, bench: Bench | None = None) -> Callable[[Progress], Lab]:
    """Returns the work of making the Lab for a day, which a worker may do.

    With no `day` it is the clock's, except that the simulated example is always shown as of its last sample.
    """
    assert workspace.samples is not None
    models = workspace.models
    without = workspace.without
    logbook = workspace.logbook
    whole = Lab(
        samples=workspace.samples,
        limits=workspace.limits,
        bench=bench or Bench.from_setting(workspace.setting(BENCH_SETTING)),
        # Records that are no plant's yet have nothing to do with the logbook's entries.
        logbook=logbook if logbook and logbook.path.exists() and not workspace.question else None,
        name=workspace.lab,
        plant="" if workspace.question else workspace.plant.name,
        simulated=workspace.practising or any(model.card.simulated for model in models),
        is_network=workspace.kind.is_network,
        # A network's samples often go to another lab, so it is told of bottles only once it has used the bench pages.
        sets_bottles=not workspace.kind.is_network
        or bool(workspace.setting(BENCH_SETTING) or workspace.journal(BATCH_KIND)),
        journal=workspace.plant.journal,
        permit=details_from_json(workspace.setting(PERMIT_SETTING)),
        unassigned=workspace.question,
    )
    day = day or (whole.day if workspace.practising else None) or dt.date.today()

    def work(progress: Progress) -> Lab:
        samples = whole.samples.as_of(day) if whole.day else whole.samples
        sheet = assess_sheet(models, samples, whole.limits, progress, without=without)
        assessed = tuple(each for each in sheet.assessed.values() if has_skill(each.assessment.estimates))
        unfit = tuple(dict.fromkeys(error.notice for error in sheet.errors.values()))
        return replace(whole, samples=samples, assessed=assessed, unfit=unfit)

    return work


def place_in(whole: Samples, part: Samples, row: int) -> int:
    """Returns the place in the whole record of a sample of the part that `as_of` gave."""
    is_same = (whole.rows == part.rows[row]) & (whole.source_of == part.source_of[row])
    return int(np.argmax(is_same & (whole.site_codes == whole.site_names.index(part.site_names[part.site_codes[row]]))))
