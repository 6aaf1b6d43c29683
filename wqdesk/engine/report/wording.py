"""A notice may name an option of the command line. The window and the reports name the button instead."""

import re

PREVIEW = '"Check how it was read"'
_OPTIONS_IN_BRACKETS = re.compile(r" \(--[a-z-]+(?:, --[a-z-]+)*\)")
_ANSWER_BY_OPTION = re.compile(r"(?:Say which|Give the year)[a-z ]* with --.*$")


def without_options(text: str) -> str:
    text = _OPTIONS_IN_BRACKETS.sub(lambda found: "" if "--without" in found[0] else f" under {PREVIEW}", text)
    return _ANSWER_BY_OPTION.sub(f"Settle it under {PREVIEW}.", text).replace(" in the preview under ", " under ")
