"""One file of a user's table, in each format: its header, and the cells of chosen columns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sciatlas.config.inputs import IdsInput, TableInput
from sciatlas.errors import InputError, OtherFormat
from sciatlas.files import Location
from sciatlas.inputs.columns import KINDS, VECTORS, Binding, bind, wanted_names
from sciatlas.readers import columnar, delimited, json_rows, sheets
from sciatlas.readers.compression import split_compression
from sciatlas.readers.rows import Batch, batches, header_fit

SUFFIXES = delimited.SUFFIXES + sheets.SUFFIXES + json_rows.SUFFIXES + columnar.SUFFIXES
PARQUET_ROWS_PER_TASK = 2_000_000


@dataclass(frozen=True)
class TextFile:
    file: Location
    layout: delimited.Layout

    def read(self, binding: Binding) -> Iterator[Batch]:
        places = {role: self.layout.names.index(name) for role, name in binding.names.items()}
        with self.file.open() as stream:
            rows = delimited.read_delimited(stream, self.layout, max(places.values()) + 1, binding.preset.is_typed)
            yield from batches(rows, places, binding.preset.is_typed)


@dataclass(frozen=True)
class Sheet:
    file: Location
    layout: sheets.Layout

    def read(self, binding: Binding) -> Iterator[Batch]:
        places = {role: self.layout.names.index(name) for role, name in binding.names.items()}
        with self.file.open_seekable() as file:
            yield from batches(sheets.read_sheet(file, self.layout), places, binding.preset.is_typed)


@dataclass(frozen=True)
class JsonFile:
    file: Location
    # The fields whose lists the preset takes apart itself.
    joined: frozenset[str]

    def read(self, binding: Binding) -> Iterator[Batch]:
        fields = list(dict.fromkeys(binding.names.values()))
        with self.file.open() as stream:
            rows = json_rows.read_json_rows(stream, fields, self.joined)
            places = {role: fields.index(name) for role, name in binding.names.items()}
            yield from batches(rows, places, binding.preset.is_typed)


@dataclass(frozen=True)
class ParquetPart:
    """Some row groups of a file. Arrow reads them, since Spark refuses types that pandas writes by default."""

    file: Location
    groups: range

    def read(self, binding: Binding) -> Iterator[Batch]:
        in_path = columnar.partition_values(self.file.path)
        with parquet_file(self.file) as parquet:
            stored = sorted(set(binding.names.values()) & set(parquet.schema_arrow.names))
            for positions, batch in columnar.read_parquet(parquet, self.groups, stored):
                for name in set(binding.names.values()) - set(stored):
                    batch = batch.append_column(name, pa.repeat(pa.scalar(in_path[name], pa.string()), len(batch)))
                yield typed_cells({role: batch[name] for role, name in binding.names.items()}, positions)


Part = TextFile | Sheet | JsonFile | ParquetPart


def parts_of(file: Location, table: TableInput, key: str) -> tuple[list[Part], Binding]:
    """What a task each can read of the file. A file that lacks a column is refused."""
    name = split_compression(file.name)[0].lower()
    wanted = wanted_names(table)
    if name.endswith(columnar.SUFFIXES):
        return _parquet_parts(file, table, key)
    if VECTORS in KINDS[type(table)].columns:
        raise OtherFormat(f"{file}: is no Parquet file or Delta table, which vectors need.")
    if name.endswith(sheets.UNREAD_SUFFIXES):
        raise InputError(f"{file}: is a kind of spreadsheet that is not read. Save it as .xlsx or CSV.")
    if name.endswith(sheets.SUFFIXES):
        with file.open_seekable() as book:
            sheet = Sheet(file, sheets.find_layout(book, wanted, table.sheet))
            return [sheet], bind(table, key, sheet.layout.names)
    with file.open() as stream:
        if name.removesuffix(".zip").endswith(json_rows.SUFFIXES):
            binding = bind(table, key, json_rows.find_names(stream, wanted), header_is_whole=False)
            joined = frozenset(name for role, name in binding.names.items() if role in binding.preset.lists)
            return [JsonFile(file, joined)], binding
        layout = delimited.find_layout(stream, wanted, table.encoding, table.quoted)
        if isinstance(table, IdsInput) and not table.id and not header_fit(layout.names, wanted):
            layout = replace(layout, separator="\t", header_line=0, names=("id",))
        return [TextFile(file, layout)], bind(table, key, layout.names)


def bind_typed(table: TableInput, key: str, header: pa.Schema) -> Binding:
    """For Parquet and Delta, whose columns have types."""
    binding = bind(table, key, header.names)
    lists = [
        name for role, name in binding.names.items() if role != VECTORS and columnar.is_list(header.field(name).type)
    ]
    for role, name in binding.names.items():
        kind = header.field(name).type
        is_flat = not pa.types.is_nested(kind.value_type if lists == [name] else kind)
        if not (columnar.holds_vectors(kind) if role == VECTORS else is_flat):
            wanted = "an array of numbers" if role == VECTORS else "one value"
            raise InputError(f"the column '{name}' holds {kind}, but needs {wanted} in each row.")
    return binding


def typed_cells(columns: Mapping[str, pa.Array], positions: pa.Array) -> Batch:
    """One of the columns can hold lists, which give a row for each item."""
    for role, listed in columns.items():
        if role != VECTORS and columnar.is_list(listed.type):
            rows = pc.list_parent_indices(listed)
            repeated = {name: values.take(rows) for name, values in columns.items() if name != role}
            return typed_cells(repeated | {role: pc.list_flatten(listed)}, positions.take(rows))
    cells = {
        role: values.cast(pa.list_(pa.float32()), safe=False) if role == VECTORS else columnar.as_text(values)
        for role, values in columns.items()
    }
    return cells | {"position": positions, "rejected": pa.nulls(len(positions), pa.string())}


@contextmanager
def parquet_file(file: Location) -> Iterator[pq.ParquetFile]:
    with file.open_seekable() as source:
        try:
            yield pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True)
        except (OSError, pa.ArrowInvalid) as error:
            raise InputError(f"cannot be read as Parquet ({error}). Copy or write it again.") from None


def _parquet_parts(file: Location, table: TableInput, key: str) -> tuple[list[Part], Binding]:
    with parquet_file(file) as parquet:
        header, groups, rows = parquet.schema_arrow, parquet.num_row_groups, parquet.metadata.num_rows
        for name in columnar.partition_values(file.path).keys() - set(header.names):
            header = header.append(pa.field(name, pa.string()))
        binding = bind_typed(table, key, header)
    # Each task would decompress all of a compressed file.
    step = max(1, groups if file.is_compressed else groups * PARQUET_ROWS_PER_TASK // max(rows, 1))
    return [ParquetPart(file, range(start, min(start + step, groups))) for start in range(0, groups, step)], binding
