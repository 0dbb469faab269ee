"""Papers as pages list them."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sciatlas.warehouse.snapshot import Snapshot

LONGEST_TITLE = 220


def described(results: Snapshot, chosen: DataFrame) -> DataFrame:
    """Add to a bounded number of doc_ids a short `title`, the `year`, and the `doi` where there is no PMID."""
    title = F.coalesce("title", "abstract", "doc_id")
    title = F.when(
        F.length(title) > LONGEST_TITLE, F.concat(F.left(title, F.lit(LONGEST_TITLE)), F.lit("…"))
    ).otherwise(title)
    doi = F.when(F.col("pmid").isNull(), F.col("doi"))
    documents = results.table("documents").select("doc_id", doi.alias("doi"), title.alias("title"), "year")
    return documents.join(F.broadcast(chosen), "doc_id")
