"""A setup file: a plant's setup with its sampling days and its permit, for another PC or a scheduled run."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from wqdesk.engine.compliance.permit_details import PERMIT_SETTING, details_from_json, details_to_json
from wqdesk.engine.compliance.permit_file import Permit, parse_permit, permit_text
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import write_file
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.samples.schedule import LONGEST_TURNAROUND_DAYS, apply_schedules
from wqdesk.engine.samples.schedule_corrections import (
    SCHEDULE_SETTING,
    ScheduleCorrection,
    corrections_from_json,
    corrections_to_json,
)
from wqdesk.engine.setup.declaration import Setup
from wqdesk.engine.setup.document import fault, record_from, setup_document, setup_from_document
from wqdesk.engine.setup.holding import conformed, held_against, overlaid
from wqdesk.engine.setup.proposal import corrected
from wqdesk.engine.setup.toml_text import parse_toml, toml_text
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Reading, read
from wqdesk.engine.workspace.workspace import Workspace

LARGEST_FILE_BYTES = 5_000_000
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@frozen
class _Sampling:
    """An entry of the list named "sampling"."""

    header: str
    site: str = ""
    weekdays: list[str] | None = None
    turnaround_days: int | None = None


@frozen
class SetupFile:
    setup: Setup
    sampling: tuple[ScheduleCorrection, ...] = ()
    permit: Permit | None = None

    @classmethod
    def of(cls, workspace: Workspace, setup: Setup) -> "SetupFile":
        """Returns a setup with the sampling days and the permit that are in use."""
        permit = Permit(workspace.limits, details_from_json(workspace.setting(PERMIT_SETTING)))
        return cls(setup, corrections_from_json(workspace.setting(SCHEDULE_SETTING)), permit if permit.limits else None)

    def put_in_use(self, workspace: Workspace) -> None:
        """Gives the plant all that the file holds. What the file does not mention stays as it is."""
        workspace.set_setup(self.setup)
        if self.sampling:
            known = {
                (each.test, each.site): each for each in corrections_from_json(workspace.setting(SCHEDULE_SETTING))
            }
            for each in self.sampling:
                earlier = known.get((each.test, each.site), each)
                known[each.test, each.site] = replace(
                    earlier, weekdays=each.weekdays, turnaround_days=each.turnaround_days
                )
            workspace.set_setting(SCHEDULE_SETTING, corrections_to_json(list(known.values())))
        if self.permit:
            workspace.set_setting(PERMIT_SETTING, details_to_json(self.permit.details))
            workspace.set_limits(self.permit.limits)

    def text(self) -> str:
        """Returns the file's TOML."""
        document = setup_document(self.setup)
        if routines := [each for each in self.sampling if each.weekdays is not None or each.turnaround_days]:
            document["sampling"] = list(map(_sampling_entry, routines))
        if self.permit:
            document["permit"] = parse_toml(permit_text(self.permit.limits, self.permit.details))
        return toml_text(document)

    def save(self, path: Path) -> None:
        """Writes a file that `load_setup_file` reads back."""
        write_file(Path(path), FileType.SETUP, self.text().encode(errors="replace"))


@frozen(eq=False, kw_only=True)
class SetUpReading(Reading):
    """A reading whose samples are held against a setup file."""

    as_read: Reading
    setup_file: SetupFile


def under_setup(reading: Reading, file: SetupFile) -> SetUpReading:
    """Returns a reading with its samples under a setup, its sampling days, and a question for each difference."""
    samples = apply_schedules(held_against(file.setup, reading), corrections_to_json(file.sampling))
    parts = {each.name: getattr(reading, each.name) for each in fields(Reading)}
    return replace(SetUpReading(**parts, as_read=reading, setup_file=file), samples=samples)


def read_under_setup(
    paths: Sequence[Path], file: SetupFile, options: ReadOptions | None = None, progress: Progress = SILENT
) -> SetUpReading:
    """Reads files as a setup says. `options` are for these files only, and prevail."""
    options = options or ReadOptions()
    reading = read(paths, overlaid(file.setup.reading, options), progress)
    setup = corrected(file.setup, ReadOptions(), reading)
    reading = conformed(setup, reading, partial(read, paths, progress=progress, previous=reading))
    return under_setup(reading, replace(file, setup=setup))


def load_setup_file(path: Path) -> SetupFile:
    """Returns what a setup file holds, or raises a UserError that names the fault."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise fault(tr("It is too large to be a setup file."))
        return parse_setup_file(content.decode("utf-8-sig"))
    except OSError as error:
        cause: str = error.strerror or ""
    except UnicodeDecodeError:
        cause = tr("It is not a text file in UTF-8.")
    except UserError as error:
        cause = error.notice.text
    raise fault(sentences(tr("The setup {name} cannot be opened.", name=Path(path).name), cause))


def parse_setup_file(text: str) -> SetupFile:
    """Returns what the text of a setup file holds."""
    document = parse_toml(text)
    entries = document.pop("sampling", [])
    permit = document.pop("permit", None)
    setup = setup_from_document(document)
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise fault(tr("“{key}” must be a list.", key="sampling"))
    sampling = tuple(_correction(record_from(_Sampling, entry), setup) for entry in entries)
    return SetupFile(setup, sampling, None if permit is None else _permit(permit))


def _permit(table: Any) -> Permit:
    if not isinstance(table, dict):
        raise fault(tr("“{key}” must be a table of names and values.", key="permit"))
    permit = parse_permit(toml_text(table))
    if permit.undirected:
        tests = listed([limit.target for limit in permit.undirected])
        raise fault(tr("Add “at_least = true” or “at_least = false” to the limit on {tests}.", tests=tests))
    return permit


def _sampling_entry(routine: ScheduleCorrection) -> dict[str, Any]:
    weekdays = None if routine.weekdays is None else [DAYS[day] for day in sorted(routine.weekdays)]
    entry = _Sampling(routine.test, routine.site, weekdays, routine.turnaround_days or None)
    return {key: value for key, value in asdict(entry).items() if value or value == []}


def _correction(entry: _Sampling, setup: Setup) -> ScheduleCorrection:
    column = setup.column(entry.header)
    if column is None:
        raise fault(tr("“{name}” is not in the list named “{key}”.", name=entry.header, key="columns"))
    if not set(entry.weekdays or ()) <= set(DAYS):
        raise fault(tr("“{key}” must be one of: {choices}.", key="weekdays", choices=listed(DAYS)))
    if (entry.turnaround_days or 0) > LONGEST_TURNAROUND_DAYS:
        raise fault(tr("“{key}” must be at most {most}.", key="turnaround_days", most=LONGEST_TURNAROUND_DAYS))
    weekdays = None if entry.weekdays is None else frozenset(map(DAYS.index, entry.weekdays))
    return ScheduleCorrection(column.header, entry.site, weekdays, turnaround_days=entry.turnaround_days)
