"""What a map is built from. `sciatlas map` sets this, and the warehouse keeps it."""

from typing import Literal

from sciatlas.config.inputs import Section


class Recipe(Section):
    """How a source's links and text are weighed."""

    # The sources whose links it has, each with its share of their total weight.
    parts: dict[str, float]
    text_weight: float = 1.0
    # Whether it holds the documents that have no link, too.
    holds_all: bool


class MapSettings(Section):
    network: str
    # As the configuration last gave it, so that a map outlives a blend that was given by --set.
    recipe: Recipe
    measure: Literal["clusters", "size", "resolution"] = "clusters"
    # Both from the finest level up.
    values: tuple[float, ...] = ()
    min_sizes: tuple[int, ...] = ()
    # The run in which it last started from nothing.
    since: int = 0

    @property
    def source(self) -> str:
        return self.network.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return self.network.rpartition("/")[2]
