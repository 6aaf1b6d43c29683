"""Entering a sheet in the logbook: estimates for the rows that have no result, and results for earlier estimates."""

from collections.abc import Iterable

from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Logbook, insert
from wqdesk.engine.logbook.estimate_entry import EstimateEntry
from wqdesk.engine.logbook.lookup import Lookup
from wqdesk.engine.logbook.ownership import is_example
from wqdesk.engine.logbook.result_entry import enter_results
from wqdesk.engine.logbook.sheet_import import Recorded, SheetImport
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.workbook.reading import Reading


def record(
    logbook: Logbook,
    reading: Reading,
    assessed: Iterable[AssessedRows],
    progress: Progress = SILENT,
    *,
    checked: bool = True,
    replace_results: bool = False,
) -> Recorded:
    """Enters a sheet as one import. Results are matched even where it lacks the inputs, or their model is withdrawn.

    `checked` is false for a file that did not fit the plant. With `replace_results`, it overrules the logbook.
    """
    by_model = {each.assessment.estimates.model: each for each in assessed}
    progress.step(0, tr("Updating the logbook"))
    with logbook.writing(progress) as db:
        sheet = SheetImport(db, reading, progress, checked=checked)
        if repository.setting(db, "simulated"):
            if not (is_example(reading.samples) or all(model.card.simulated for model in by_model)):
                return Recorded(notices=[_kept_apart()])
        elif is_example(reading.samples):
            return Recorded(notices=[_kept_apart()])
        elif any(model.card.simulated for model in by_model):
            sheet.recorded.notices.append(_kept_apart())
            by_model = {model: each for model, each in by_model.items() if not model.card.simulated}
        by_version = {repository.keep_model(db, model): each for model, each in by_model.items()}
        versions = repository.versions(db)
        for target, heading in repository.targets(db).items():
            own_versions = [version for version in versions.values() if version.target == target]
            estimated = {version: by_version[version.id] for version in own_versions if version.id in by_version}
            try:
                found = Lookup(sheet, heading, own_versions)
            except UserError as error:
                if estimated:
                    sheet.recorded.notices.append(error.notice)
                continue
            _enter_renames(sheet, found.new_site_names)
            enter_results(sheet, found, replace_results=replace_results)
            for version, each in estimated.items():
                EstimateEntry(sheet, found, version, each).enter()
    return sheet.recorded


def _kept_apart() -> Notice:
    text = tr(
        "The simulated example, or a model trained on it, never shares a logbook with real samples. "
        "These estimates were not logged."
    )
    return Notice("simulated", text, Severity.WARNING)


def _enter_renames(sheet: SheetImport, new_names: dict[str, str]) -> None:
    for old, new in new_names.items():
        insert(sheet.db, "site_renames", import_id=sheet.number(), old=old, new=new)
        text = tr(
            "The samples from {old} are now listed under {new}, so the logbook treats them as one site. "
            "The model treats {new} as a new site until you retrain it.",
            old=old,
            new=new,
        )
        limits = repository.limits(sheet.db, in_use=True).values()
        if any(site_key(limit.site) == site_key(old) for limit in limits):
            advice = tr("The limits for {old} no longer apply to them. Change their site to {new}.", old=old, new=new)
            sheet.recorded.notices.append(Notice("site_renamed", sentences(text, advice), Severity.WARNING))
        else:
            sheet.recorded.notices.append(Notice("site_renamed", text))
