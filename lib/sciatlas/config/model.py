"""Every setting, with the main paper's value as its default."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from sciatlas.config.inputs import (
    AliasesInput,
    CitationsInput,
    DocumentsInput,
    EmbeddingsInput,
    GroupInput,
    IdsInput,
    LabelsInput,
    Paths,
    Section,
    TableInput,
    TaxonomyInput,
    TextInput,
    Years,
    listed,
)
from sciatlas.config.maps import MapSettings, Recipe
from sciatlas.config.studies import StudySettings
from sciatlas.errors import suggestion
from sciatlas.readers.formats import FORMATS
from sciatlas.readers.records import LINK_FIELDS
from sciatlas.spellings import language_code, work_type

Kind = Literal["pure", "text", "mixed"]
KINDS: tuple[Kind, ...] = ("pure", "text", "mixed")
BUILT_IN_SOURCES = ("citation", "author", *LINK_FIELDS)
# The keys of a source that do not describe a table.
NETWORK_KEYS = {"kinds", "text_weight", "blend", "min_topics_per_bin"}
PAPER_INPUTS = (*FORMATS, "documents")
MESH_CATEGORIES = (*"ABCDEFG", "H01", "H02", "I01", "I02", "J01", "J02", *"LMNZ")
Texts = Annotated[list[str], BeforeValidator(listed)]

# What Bascur, Verberne, van Eck and Waltman (2024) did otherwise than the main paper.
TOPIC_EFFECTIVENESS: dict[str, Any] = {
    "coverages": [0.5],
    "categories": list("ABCDEFGHIJKLMNVZ"),
    "size_bins": [[501, 1000], [2001, 4000], [8001, 16000]],
    "redundancy": 0.9,
    "min_topics_per_bin": 10,
    "min_cluster_size": 10,
}


class Inputs(Section):
    pubmed: Paths = []
    """PubMed XML: a baseline with its updates, or what EFetch returns."""
    medline: TextInput | None = None
    """MEDLINE text or .nbib files, as PubMed's web page saves them."""
    openalex: Paths = []
    """An OpenAlex snapshot, or works as JSON Lines, pages of the API or Parquet."""
    jats: Paths = []
    """Full texts from PubMed Central, as files or in tar archives."""
    documents: DocumentsInput | None = None
    """A table of papers."""
    mesh: Paths = []
    """MeSH as descriptor XML, ASCII descriptors or an mtrees file. Only the evaluation needs it."""
    taxonomy: TaxonomyInput | None = None
    """A table of topics and their parents, in place of MeSH."""
    labels: LabelsInput | None = None
    """A table of papers and their topics."""
    citations: CitationsInput | None = None
    """A table of citing and cited papers."""
    aliases: AliasesInput | None = None
    """A table whose rows each give several ids of one paper, such as OpenCitations Meta."""
    max_rejected: float | None = Field(None, ge=0, le=1)
    """The share of an input's records that may be unusable. If unset: 1%, or 10 records but at most half."""

    @property
    def has_tree(self) -> bool:
        return bool(self.mesh or self.taxonomy)

    @model_validator(mode="after")
    def _has_papers(self) -> Self:
        if not any(getattr(self, name) for name in PAPER_INPUTS):
            raise ValueError(f"needs papers: give `{'`, `'.join(FORMATS)}` or `documents`")
        if self.mesh and self.taxonomy:
            raise ValueError("`taxonomy` takes the place of `mesh`, so give only one of them")
        return self


class Where(Section):
    years: Years = None
    """Keep papers of these years, such as `[2010, 2023]`."""
    has_pmid: bool | None = None
    """Keep papers that have a PMID, or with `false` those that have none."""
    types: Texts = []
    """Keep papers of any of these kinds, such as `[article, review]`."""
    languages: Texts = []
    """Keep papers in any of these languages, such as `[en, de]`."""
    retracted: bool | None = None
    """`false` leaves retracted papers out, and `true` keeps only them."""
    ids: IdsInput | None = None
    """Keep only these papers: a list of ids, or a file of them."""

    @field_validator("types")
    @classmethod
    def _types(cls, names: list[str]) -> list[str]:
        return sorted(set(map(work_type, names)))

    @field_validator("languages")
    @classmethod
    def _languages(cls, names: list[str]) -> list[str]:
        codes = {name: language_code(name) for name in names}
        if unknown := [name for name, code in codes.items() if not code]:
            raise ValueError(f"'{unknown[0]}' is no ISO 639 language; write it like en, eng or English")
        return sorted(set(filter(None, codes.values())))

    @property
    def filters(self) -> bool:
        return bool(self.model_dump(exclude_defaults=True))


class Corpus(Section):
    where: Where = Where()
    years: Years = None
    """The first and last year of the core documents, such as `[2016, 2019]`. All years if unset."""
    require_labels: bool = True
    """Whether a core document needs a label. It has no effect where no document has one."""
    major_topics_only: bool = False
    """Whether to drop the MeSH headings that are not major topics."""
    exclude_indexing: Annotated[list[Literal["Automated", "Curated", "Manual"]], BeforeValidator(listed)] = []
    """Keep documents out of the core by PubMed's indexing method: `Automated`, `Curated` or `Manual`."""


class Fetch(Section):
    folder: str = Field("data", min_length=1)
    """The local folder that `sciatlas fetch` downloads into."""
    pubmed: str | None = Field(None, pattern=r"\S")
    """A PubMed query, to fetch into `<folder>/pubmed-query`."""
    baseline: bool = False
    """Whether to fetch PubMed's baseline and updates into `<folder>/pubmed-baseline`."""
    openalex: str | None = Field(None, pattern=r"\S")
    """An OpenAlex filter, to fetch into `<folder>/openalex`."""
    mesh: bool = False
    """Whether to fetch MeSH into `<folder>/mesh`."""
    mesh_year: int | None = Field(None, ge=2011, le=9999)
    """The edition of MeSH. If unset: the newest."""


class Source(TableInput):
    """A built-in source (`citation`, `author`, `grant`, `trial`), or a link table or a blend under any name."""

    kinds: Annotated[list[Kind], BeforeValidator(listed), Field(min_length=1)] = list(KINDS)
    """The networks to build."""
    text_weight: float = Field(1.0, ge=0.001, le=1000)
    """The total weight of the text edges, as a multiple of that of the links."""
    blend: dict[str, Annotated[float, Field(ge=0.001, le=1000)]] = {}
    """Other sources with their shares of the links' total weight, such as `{citation: 3, author: 1}`."""
    min_topics_per_bin: int | None = Field(None, ge=1)
    """In place of that under `evaluation`. The paper chose from 5 to 10 for each source."""
    preset: Literal["reliance_on_science", "crossref_events", "altmetric", "overton"] | None = None
    """`reliance_on_science`, `crossref_events`, `altmetric` or `overton`. If unset, each file's header decides."""
    document: str | None = None
    """The column that names the paper. If unset: the preset's, or `document`, `pmid`, `pubmed id` or `doi`."""
    other_id: str | None = None
    """A column with another id of the paper, which is tried where the first finds none."""
    element: str | None = None
    """The column that names what links the papers, such as an account. If unset: the preset's, or `element`."""
    group: GroupInput | None = None
    """A table of links between elements. Each connected set becomes one element."""

    @field_validator("kinds")
    @classmethod
    def _canonical(cls, kinds: list[Kind]) -> list[Kind]:
        return [kind for kind in KINDS if kind in kinds]

    @model_validator(mode="after")
    def _has_path(self) -> Self:
        stray = sorted(self.model_fields_set - NETWORK_KEYS)
        if self.blend and self.path:
            raise ValueError("a `blend` takes its links from other sources, so it has no `path`")
        if stray and not self.path:
            raise ValueError(f"`{stray[0]}` describes a link table, so give its `path` too")
        return self

    @property
    def needs_text(self) -> bool:
        return self.kinds != ["pure"]


class Text(Section):
    model: str = "sentence-transformers/allenai-specter"
    """A sentence-transformers model: a folder, or a name on Hugging Face, which can end in `@REVISION`."""
    precision: Literal["auto", "float32", "bfloat16", "int8", "float16"] = "auto"
    """What the model computes in: `float32`, on a CPU `bfloat16` or `int8`, on a GPU `float16`. `auto` tries them."""
    embeddings: EmbeddingsInput | None = None
    """A Parquet or Delta table of precomputed vectors, used in place of the model."""
    neighbours: int = Field(20, ge=1, le=1000)
    """How many nearest neighbours each document is linked to."""


class Clustering(Section):
    resolutions: int | list[float] = 70
    """How many resolutions the automatic grid has, or a list of values."""
    seed: int = Field(0, ge=0)
    """The seed of every random choice."""
    engine: Literal["sciatlas", "igraph", "leidenalg"] = "sciatlas"
    """The Leiden implementation: `sciatlas`, or the slower `igraph` or `leidenalg`."""
    iterations: int = Field(2, ge=1)
    """Leiden iterations for each solution. One that starts from a finer solution may settle sooner."""

    @property
    def count(self) -> int:
        return self.resolutions if isinstance(self.resolutions, int) else len(self.resolutions)

    @field_validator("resolutions", mode="wrap")
    @classmethod
    def _count_or_values(cls, value: Any, parse: Any) -> int | list[float]:
        with suppress(ValueError):
            resolutions = parse(value)
            if isinstance(resolutions, int) and resolutions >= 2:
                return resolutions
            if isinstance(resolutions, list) and min(resolutions) > 0:
                return sorted(set(resolutions))
        raise ValueError("give a count of 2 or more, or a list of positive values such as [0.01, 0.1]")


class Noise(Section):
    seeds: int = Field(1, ge=0)
    """How many more times each text network is swept to measure seed noise. 0 turns that off."""


class Evaluation(Section):
    protocol: Literal["diverse_sources", "topic_effectiveness"] = "diverse_sources"
    """Whose rules define topics. `topic_effectiveness` also brings its own defaults for the keys below."""
    coverages: Annotated[list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(listed), Field(min_length=1)] = [
        0.25,
        0.5,
        0.75,
    ]
    """The shares of a topic's documents that the selected clusters must hold."""
    categories: Annotated[Texts, Field(min_length=1)] | None = list(MESH_CATEGORIES)
    """MeSH branches or tree numbers. With `inputs.taxonomy`: its nodes, by default the top ones."""
    size_bins: Annotated[list[tuple[int, int]], Field(min_length=1)] | None = None
    """Topic sizes to evaluate, as `[smallest, largest]` pairs. If unset: the fuller ones of 41-80, 81-160 and so on."""
    redundancy: float = Field(0.5, gt=0, le=1)
    """The Jaccard similarity from which topics count as the same."""
    min_topics_per_bin: int = Field(5, ge=1)
    """How many topics a category needs in a size bin."""
    min_cluster_size: int = Field(1, ge=1)
    """Smaller clusters are never selected for a topic."""
    chance_draws: int = Field(5, ge=1)
    """How many random topics stand beside each real one to give the chance level."""

    @property
    def main_coverage(self) -> float:
        return self.coverages[len(self.coverages) // 2]

    @model_validator(mode="before")
    @classmethod
    def _protocol_defaults(cls, value: Any) -> Any:
        earlier = isinstance(value, dict) and value.get("protocol") == "topic_effectiveness"
        return TOPIC_EFFECTIVENESS | value if earlier else value

    @field_validator("coverages")
    @classmethod
    def _distinct(cls, coverages: list[float]) -> list[float]:
        return sorted(set(coverages))

    @field_validator("categories")
    @classmethod
    def _sorted(cls, categories: list[str] | None) -> list[str] | None:
        return categories and sorted(set(categories))

    @field_validator("size_bins")
    @classmethod
    def _disjoint(cls, bins: list[tuple[int, int]] | None) -> list[tuple[int, int]] | None:
        floor = 0
        for smallest, largest in bins or []:
            if not floor < smallest <= largest:
                raise ValueError("give rising ranges that do not overlap, such as [[21, 40], [41, 80]]")
            floor = largest
        return bins


class Config(Section):
    warehouse: str = Field(min_length=1)
    """The folder or URI that holds the Delta tables and the report."""
    catalog: str | None = Field(None, pattern=r"^\w+(\.\w+)?$")
    """A database in Spark's catalog, where each published run registers views of its tables."""
    inputs: Inputs
    fetch: Fetch | None = None
    corpus: Corpus = Corpus()
    sources: dict[str, Source] = Field({"citation": Source(), "author": Source()}, min_length=1)
    text: Text = Text()
    clustering: Clustering = Clustering()
    noise: Noise = Noise()
    evaluation: Evaluation = Evaluation()
    title: str = "Which network shows which topics?"
    """The report's heading."""
    spark: dict[str, str | bool] = {}
    """Spark properties for the session that sciatlas starts. They are never stored in the warehouse."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _maps: Mapping[str, MapSettings] = PrivateAttr(default_factory=dict)
    _studies: Mapping[str, StudySettings] = PrivateAttr(default_factory=dict)

    @property
    def maps(self) -> Mapping[str, MapSettings]:
        """The warehouse's maps, by name."""
        return self._maps

    def with_maps(self, maps: Mapping[str, MapSettings]) -> Self:
        copy = self.model_copy()
        copy._maps = dict(sorted(maps.items()))
        return copy

    @property
    def studies(self) -> Mapping[str, StudySettings]:
        """The warehouse's studies, by name."""
        return self._studies

    def with_studies(self, studies: Mapping[str, StudySettings]) -> Self:
        copy = self.model_copy()
        copy._studies = dict(sorted(studies.items()))
        return copy

    def followed_by(self, settings: MapSettings) -> MapSettings:
        """With the recipe that its source has here, if this has the source."""
        is_known = settings.source in self.sources or settings.source in BUILT_IN_SOURCES
        return settings.model_copy(update={"recipe": self.recipe(settings.source)}) if is_known else settings

    def source(self, name: str) -> Source:
        """A blend or a map can use a built-in source that is not evaluated."""
        return self.sources.get(name) or Source()

    def min_topics(self, source: str) -> int:
        return self.sources[source].min_topics_per_bin or self.evaluation.min_topics_per_bin

    def recipe(self, name: str) -> Recipe:
        source = self.source(name)
        holds_all = name == "citation" or bool(source.blend)
        return Recipe(parts=source.blend or {name: 1}, text_weight=source.text_weight, holds_all=holds_all)

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self._folder

    @model_validator(mode="before")
    @classmethod
    def _top_nodes_by_default(cls, value: Any) -> Any:
        with suppress(AttributeError, TypeError):
            if value.get("inputs").get("taxonomy"):
                return value | {"evaluation": {"categories": None} | (value.get("evaluation") or {})}
        return value

    @field_validator("evaluation")
    @classmethod
    def _tree_numbers(cls, evaluation: Evaluation, info: ValidationInfo) -> Evaluation:
        if "inputs" in info.data and not info.data["inputs"].taxonomy:
            for category in evaluation.categories or [""]:
                if not re.fullmatch(r"[A-Z](\d\d(\.\d+)*)?", category):
                    raise ValueError(
                        f"'{category}' under `categories` is no MeSH branch or tree number, as C or H01 is"
                    )
        return evaluation

    @field_validator("sources")
    @classmethod
    def _known_sources(cls, sources: dict[str, Source]) -> dict[str, Source]:
        for name, source in sources.items():
            if not (0 < len(name) <= 60 and name.isprintable()) or "/" in name:
                raise ValueError(f"{name!r} cannot name a source: use up to 60 characters and no slash")
            if name == "citation" and source.path:
                raise ValueError("a table of citations goes under `inputs.citations`, not `sources.citation.path`")
            if source.blend and name in BUILT_IN_SOURCES:
                raise ValueError(f"'{name}' is built in, so give the blend another name")
            plain = [*BUILT_IN_SOURCES, *(other for other in sources if sources[other].path)]
            for part in sorted(source.blend.keys() - set(plain)):
                raise ValueError(f"'{name}' blends '{part}', which is no source of links. {suggestion(part, plain)}")
            if not (source.path or source.blend) and name not in BUILT_IN_SOURCES:
                raise ValueError(
                    f"'{name}' is not built in, so it needs the `path` of a link table. "
                    + suggestion(name, BUILT_IN_SOURCES)
                )
        return sources

    @field_validator("spark")
    @classmethod
    def _spark_properties(cls, properties: dict[str, str | bool]) -> dict[str, str | bool]:
        for name in properties:
            if not name.startswith("spark."):
                raise ValueError(f"Spark would ignore '{name}'. Give the whole name, such as spark.driver.memory")
        return properties

    @model_validator(mode="after")
    def _no_credentials_in_paths(self) -> Self:
        if re.search(
            r'"\w+://[^"/:@]+:(?!\d+/)[^"@]*@|"\w+://[^"]*\?[^"]*(key|secret|token)\w*=', json.dumps(self.public())
        ):
            raise ValueError(
                "a path holds a key or password, and paths are stored and shown. "
                "Give it as a Spark property, such as spark.hadoop.fs.s3a.secret.key"
            )
        return self

    def public(self) -> dict[str, Any]:
        """The settings that may be stored and shown. Spark's properties can hold credentials."""
        settings = self.model_dump(mode="json", exclude={"spark"})
        for name, source in self.sources.items():
            if not source.path:
                settings["sources"][name] = {"kinds": source.kinds} | source.model_dump(
                    include=NETWORK_KEYS, exclude_defaults=True
                )
        return settings
