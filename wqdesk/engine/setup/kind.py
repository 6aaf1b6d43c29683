"""The three kinds of work."""

from enum import StrEnum

# Fewer sites than this are the sampling points of one plant.
FEWEST_NETWORK_SITES = 4


class Kind(StrEnum):
    """What a set of records is about. The values are stored codes."""

    PLANT = "plant"
    SEWER = "sewer"
    RIVER = "river"

    @property
    def is_network(self) -> bool:
        return self is not Kind.PLANT
