"""The progress of one job."""

from PySide6.QtWidgets import QProgressBar

from wqdesk.ui.state.jobs import Jobs


class JobBar(QProgressBar):
    """A bar that is in view while the job with this key runs."""

    def __init__(self, jobs: Jobs, key: str) -> None:
        super().__init__(textVisible=False)
        self._jobs = jobs
        self._key = key
        jobs.changed.connect(self._follow)

    def _follow(self) -> None:
        job = self._jobs.get(self._key)
        self.setVisible(job is not None)
        self.setValue(round(100 * job.share) if job else 0)
