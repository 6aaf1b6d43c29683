"""How long work reports its steps and partial results, and learns that it was cancelled."""

from typing import Protocol

from wqdesk.engine.core.frozen import frozen


class Cancelled(Exception):
    """The user stopped the work."""


class Progress(Protocol):
    """Every method may be called from any thread, and raises Cancelled once the user has cancelled."""

    @property
    def watched(self) -> bool:
        """Returns whether anyone sees partial results. If not, they need not be worked out."""

    def check(self) -> None:
        """Does nothing but raise Cancelled if the user has cancelled."""

    def step(self, done: float, text: str = "") -> None:
        """Reports the share done, from 0 to 1. An empty text leaves the last one standing."""

    def show(self, partial: object) -> None:
        """Offers an immutable partial result. A newer one may replace it unseen."""


class Silent:
    watched = False

    def check(self) -> None:
        pass

    def step(self, done: float, text: str = "") -> None:
        pass

    def show(self, partial: object) -> None:
        pass


SILENT: Progress = Silent()


@frozen
class Stage:
    """The stretch of a larger job from `start` to `end`."""

    whole: Progress
    start: float
    end: float

    @property
    def watched(self) -> bool:
        return self.whole.watched

    def check(self) -> None:
        self.whole.check()

    def step(self, done: float, text: str = "") -> None:
        self.whole.step(self.start + done * (self.end - self.start), text)

    def show(self, partial: object) -> None:
        self.whole.show(partial)


@frozen
class Quiet:
    """For inner work that must stop on Cancel but has nothing to report."""

    whole: Progress
    watched: bool = False

    def check(self) -> None:
        self.whole.check()

    def step(self, done: float, text: str = "") -> None:
        self.whole.check()

    def show(self, partial: object) -> None:
        self.whole.check()


class Unnamed(Stage):
    """Moves the bar, but leaves the words to the larger job."""

    def step(self, done: float, text: str = "") -> None:
        super().step(done)
