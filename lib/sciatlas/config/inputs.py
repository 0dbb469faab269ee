"""The settings that say where an input is and how to read it."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WrapValidator, field_validator, model_validator

IdType = Literal["pmid", "openalex", "own"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return {} if value is None else value


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Paths = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(listed)]


def _year_range(value: Any, parse: Any) -> tuple[int, int] | None:
    with suppress(ValueError):
        years = parse(value)
        if years is None or years[0] <= years[1]:
            return years
    raise ValueError("give the first year and then the last, such as [2016, 2019]")


Years = Annotated[tuple[int, int] | None, WrapValidator(_year_range)]


class Condition(Section):
    """A test on one column. A bare value or list is short for `values`."""

    values: Annotated[list[str], Field(min_length=1)] | None = None
    """Keep rows that hold one of these, in any case."""
    years: Years = None
    """Keep rows whose year or date lies in these years, such as `[2016, 2023]`."""
    min: float | None = None
    """Keep rows at or above this number."""
    max: float | None = None
    """Keep rows at or below this number."""

    @model_validator(mode="before")
    @classmethod
    def _bare_values(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"values": [str(item) for item in listed(value)]}


class TextInput(Section):
    """Files of text. A bare path is short for `{path: ...}`."""

    path: Paths = []
    """A file, a glob, a folder, or a list of them."""
    encoding: str = "utf-8"
    """The encoding of text files, such as `cp1252` or `utf-16`."""

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | list) else value

    @model_validator(mode="after")
    def _has_path(self) -> Self:
        if not self.path:
            raise ValueError("needs a `path`")
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"'{encoding}' is no known encoding; try utf-8, utf-16 or cp1252") from None
        return encoding


class TableInput(TextInput):
    """A CSV, TSV, Excel, JSON, Parquet or Delta table. A bare path is short for `{path: ...}`."""

    id_type: IdType = "pmid"
    """What a bare integer means where a paper is named."""
    quoted: bool = True
    """Whether double quotes enclose cells. Set to false where they are plain text."""
    sheet: str | None = None
    """The sheet of a workbook. If unset: the one that has the columns."""
    where: dict[str, Condition] = {}
    """Keep only the rows that pass these tests, given by column name."""


class DocumentsInput(TableInput):
    id: str | None = None
    """The column with a PMID, DOI, OpenAlex id or an id of your own. If unset: `id`, `pmid`, `pubmed id` or `doi`."""
    title: str | None = None
    """If unset: `title`, `article title` or `document title`, if any."""
    abstract: str | None = None
    """If unset: `abstract`, if any."""
    year: str | None = None
    """The column with the year or date of publication. If unset: `year` or `publication year`, if any."""
    pmid: str | None = None
    """A column with the PMID as a further id. If unset: `pmid` or `pubmed id`, if any."""
    doi: str | None = None
    """A column with the DOI as a further id. If unset: `doi`, if any."""
    journal: str | None = None
    """If unset: `journal`, `source title` or `journal/book`, if any."""
    type: str | None = None
    """The kinds of publication, separated by `;`. If unset: `type` or `document type`, if any."""
    language: str | None = None
    """The languages as codes or English names, separated by `;`. If unset: `language`, if any."""


class LabelsInput(TableInput):
    id: str | None = None
    """The column that names the paper. If unset: `id`, `pmid`, `pubmed id` or `doi`."""
    label: str | None = None
    """The column with a MeSH descriptor's UI, name or tree number, or a node of `taxonomy`. If unset: `label`."""


class CitationsInput(TableInput):
    preset: Literal["icite", "nih_occ", "opencitations"] | None = None
    """`icite`, `nih_occ` or `opencitations`. If unset, each file's header decides."""
    citing: str | None = None
    """The column that names the citing paper. If unset: the preset's, or `citing`."""
    cited: str | None = None
    """The column that names the cited paper. If unset: the preset's, or `cited`."""


class AliasesInput(TableInput):
    id: str | None = None
    """The column with a paper's ids, separated by spaces. If unset: `id`, `pmid`, `pubmed id` or `doi`."""
    pmid: str | None = None
    """A column with its PMID. If unset: `pmid` or `pubmed id`, if any."""
    doi: str | None = None
    """A column with its DOI. If unset: `doi`, if any."""
    pmcid: str | None = None
    """A column with its PMCID. If unset: `pmcid`, if any."""


class TaxonomyInput(TableInput):
    id: str | None = None
    """The column with the node's id. If unset: `id`."""
    parent: str | None = None
    """The column with its parent's id, which is empty for a top node. If unset: `parent` or `parent id`."""
    name: str | None = None
    """The column with its name. If unset: `name`, or else the id serves."""


class IdsInput(TableInput):
    id: str | None = None
    """The column that names the paper. If unset: `id`, `pmid`, `pubmed id` or `doi`, or each line is one id."""
    values: list[str] = []
    """The ids themselves, in place of a `path`. A bare list is short for this."""

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"values": value} if isinstance(value, list) else {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_path(self) -> Self:
        if bool(self.path) == bool(self.values):
            raise ValueError("give either a list of ids or the path of a file that holds them")
        return self


class ClusteringInput(TableInput):
    """A clustering that `stability` is given."""


class ThesaurusInput(TableInput):
    """The thesaurus that a study is given."""


class CurationInput(TableInput):
    """The curation file that a vocabulary is given."""


class EmbeddingsInput(TableInput):
    id: str | None = None
    """The column that names the paper. If unset: `id`, `pmid`, `pubmed id` or `doi`."""
    embedding: str | None = None
    """The column with the vector, an array of numbers. If unset: `embedding`."""


class GroupInput(TableInput):
    child: str | None = None
    """The column with an element, such as a reply or a later patent. If unset: `child`."""
    parent: str | None = None
    """The column with the element it belongs with, such as the tweet replied to. If unset: `parent`."""
