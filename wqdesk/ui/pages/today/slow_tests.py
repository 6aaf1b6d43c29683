"""Temporary: moved."""

from wqdesk.ui.pages.today.missing_models import train_missing_models

train_slow_tests = train_missing_models
