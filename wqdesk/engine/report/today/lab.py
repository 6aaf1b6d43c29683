"""Temporary: moved."""

from wqdesk.engine.briefing.lab import Lab as Lab
