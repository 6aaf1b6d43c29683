"""Temporary: moved."""

from wqdesk.engine.briefing.briefing import daily_briefing as daily_briefing
