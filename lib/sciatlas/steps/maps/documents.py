"""The steps that all maps share: their documents, and the vectors and neighbours of those."""

from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from sciatlas.config import Config
from sciatlas.engine.sizes import Cost, Sizes
from sciatlas.engine.step import WHOLE_CORPUS, Context, Step
from sciatlas.inputs.finder import VECTORS
from sciatlas.steps.clustering.embeddings import embedding_cost, resume_vectors, vector_settings, vectors_of
from sciatlas.steps.clustering.neighbours import nearest_rows, search_cost
from sciatlas.warehouse.tables.clustering import TEXT_VECTORS
from sciatlas.warehouse.tables.corpus import ALIASES, DOCUMENTS
from sciatlas.warehouse.tables.maps import MAP_EMBEDDINGS, MAP_NEIGHBOURS, MAP_NODES


def is_mapped() -> Column:
    """For `documents`. The rules on labels are for the evaluation only."""
    return F.col("core") | F.col("reason").isin("no label", "indexing")


def likely_documents(sizes: Sizes) -> int:
    """Only the core documents are counted before a run."""
    return max(sizes.documents(), default=0)


def _nodes(context: Context) -> None:
    documents = context.read(DOCUMENTS).where(is_mapped()).select("doc_id")
    # One Leiden run holds them all, so one task can number them.
    context.write(MAP_NODES, documents.withColumn("node", F.row_number().over(Window.orderBy("doc_id")) - 1))


def _embeddings(context: Context) -> None:
    resume_vectors(context)
    context.write(MAP_EMBEDDINGS, vectors_of(context, context.read(DOCUMENTS).where(is_mapped()), needs_all=False))
    if context.config.text.embeddings and (
        missing := context.read(MAP_NODES).count() - context.read(MAP_EMBEDDINGS).count()
    ):
        context.notify(f"`{VECTORS}` has no vector for {missing:,} of the maps' documents, so only links place them.")


def _neighbours(context: Context) -> None:
    sizes = {WHOLE_CORPUS: context.read(MAP_NODES).count()}
    context.write(
        MAP_NEIGHBOURS, nearest_rows(context, sizes, context.arrays(MAP_NODES), context.arrays(MAP_EMBEDDINGS))
    )


def _needs_text(config: Config) -> bool:
    return any(settings.kind != "pure" for settings in config.maps.values())


NODES_STEP = Step(
    "map_nodes",
    "number the documents of the maps",
    _nodes,
    reads=(DOCUMENTS,),
    writes=(MAP_NODES,),
    cost=lambda config, sizes: Cost(2e-6 * likely_documents(sizes), 10 * likely_documents(sizes), fixed_seconds=1),
    unit=None,
    is_wanted=lambda config: bool(config.maps),
)
EMBEDDINGS_STEP = Step(
    "map_vectors",
    "get a vector for each of their texts",
    _embeddings,
    reads=(DOCUMENTS, ALIASES, MAP_NODES),
    writes=(TEXT_VECTORS, MAP_EMBEDDINGS),
    inputs=lambda config, unit: [VECTORS],
    depends_on=lambda config, inputs, unit: vector_settings(config, inputs),
    needs_model=lambda config, unit: not config.text.embeddings,
    # The evaluation's estimate has counted the model's time for these.
    cost=lambda config, sizes: Cost(
        2e-4 * likely_documents(sizes), embedding_cost(config, likely_documents(sizes)).disk
    ),
    unit=None,
    is_wanted=_needs_text,
)
NEIGHBOURS_STEP = Step(
    "map_search",
    "find each one's most similar texts",
    _neighbours,
    reads=(MAP_NODES, MAP_EMBEDDINGS),
    writes=(MAP_NEIGHBOURS,),
    depends_on=lambda config, inputs, unit: config.text.neighbours,
    cost=lambda config, sizes: search_cost(config, [likely_documents(sizes)]),
    unit=None,
    is_wanted=_needs_text,
)
