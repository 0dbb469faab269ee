"""From the options of `sciatlas map` to a map's name and settings."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sciatlas.config.maps import MapSettings
from sciatlas.config.model import BUILT_IN_SOURCES, KINDS, Config
from sciatlas.errors import InputError, suggestion

# For one level or for several, also as text with commas.
Numbers = float | str | Sequence[float] | None
LONGEST_NAME = 60


def sizes_of(clusters: Numbers, size: Numbers, resolution: Numbers, min_size: Numbers) -> dict[str, Any]:
    """The settings that these options give."""
    options = {"clusters": clusters, "size": size, "resolution": resolution}
    given = {measure: _numbers(measure, values) for measure, values in options.items() if values is not None}
    if len(given) > 1:
        raise InputError("Give only one of --clusters, --size and --resolution.")
    sizes: dict[str, Any] = {}
    for measure, values in given.items():
        sizes = {"measure": measure, "values": sorted(values, reverse=measure != "size"), "min_sizes": ()}
    return sizes | ({} if min_size is None else {"min_sizes": sorted(_numbers("min-size", min_size))})


def default_network(config: Config) -> str:
    """`citation/mixed`, or else the nearest thing that the configuration has."""
    source = "citation" if "citation" in config.sources else next(iter(config.sources))
    return f"{source}/{config.sources[source].kinds[-1]}"


def chosen_name(config: Config, name: str | None, network: str | None) -> str:
    if name is None:
        return re.sub(r"[^\w-]+", "-", network or default_network(config)).strip("-")[-LONGEST_NAME:]
    require_name(name)
    return name


def require_name(name: str) -> None:
    if not re.fullmatch(rf"\w[\w-]{{0,{LONGEST_NAME - 1}}}", name):
        raise InputError(f"--name {name}: use up to {LONGEST_NAME} letters, digits, hyphens and underscores.")


def known_map(maps: Mapping[str, MapSettings], name: str) -> str:
    if name not in maps:
        raise InputError(f"There is no map '{name}'. {suggestion(name, maps) if maps else '`sciatlas map` makes one.'}")
    return name


def meant_map(config: Config, maps: Mapping[str, MapSettings], name: str | None) -> str:
    """The named one, else the only one, else the one that `map` makes by default."""
    if name is not None:
        return known_map(maps, name)
    usual = next(iter(maps)) if len(maps) == 1 else chosen_name(config, None, None)
    if maps and usual not in maps:
        raise InputError(f"Say which map with --map: {', '.join(maps)}.")
    return usual


def map_settings(
    config: Config, name: str, network: str | None, sizes: Mapping[str, Any], since: int | None
) -> MapSettings:
    """What is not given stays as the map has it."""
    settings = config.followed_by(config.maps[name]).model_dump() if name in config.maps else {}
    if not settings or network not in (None, settings["network"]):
        network = default_network(config) if network is None else network
        sources = dict.fromkeys([*config.sources, *BUILT_IN_SOURCES])
        require_network(network, [f"{source}/{kind}" for source in sources for kind in reversed(KINDS)])
        settings |= {"network": network, "recipe": config.recipe(network.partition("/")[0])}
    return MapSettings.model_validate(settings | dict(sizes) | ({} if since is None else {"since": since}))


def require_network(network: str, known: Sequence[str]) -> None:
    if network not in known:
        meant = f"{network}/mixed" if f"{network}/mixed" in known else network
        raise InputError(f"--network {network}: there is no such network. {suggestion(meant, known)}")


def require_sources(config: Config) -> None:
    """Before a run that would take away the links of a map."""
    for name, settings in config.maps.items():
        for part in sorted(settings.recipe.parts.keys() - {*config.sources, *BUILT_IN_SOURCES}):
            raise InputError(
                f"The map '{name}' is built on the source '{part}', which has left the configuration. "
                f"Put it back, or remove the map with `sciatlas map CONFIG --drop {name}`."
            )


def _numbers(option: str, given: float | str | Sequence[float]) -> list[float]:
    parts = given.split(",") if isinstance(given, str) else given if isinstance(given, Sequence) else [given]
    try:
        values = [float(part) for part in parts]
    except ValueError:
        values = []
    is_whole = option == "resolution" or all(value.is_integer() and value < 2**31 for value in values)
    # A leading zero is a thousands mark, as in 5,000.
    is_plain = option == "resolution" or not re.search(r",\s*0", str(given))
    if not (1 <= len(values) <= 3 and all(0 < value < math.inf for value in values) and is_whole and is_plain):
        kind, example = ("", "0.1,0.02,0.004") if option == "resolution" else ("whole ", "20,100,500")
        raise InputError(f"--{option} {given}: give a positive {kind}number, or one for each level, as in {example}.")
    return values
