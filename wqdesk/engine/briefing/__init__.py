"""The day's level, alerts and tasks, as data. report/today/ puts them into words."""
