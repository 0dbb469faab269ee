"""All levels of a map as two tables: its clusters, and its papers."""

import pyarrow as pa
import pyarrow.csv
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sciatlas.algorithms.maps.levels import LEVELS
from sciatlas.views.exports.items import Items
from sciatlas.views.exports.streams import write_csv, write_parquet

PAPERS_AT_ONCE = 200_000
LISTS = ("terms", "mesh", "journals", "central")


def clusters_parquet(items: Items, stream: pa.NativeFile) -> None:
    write_parquet(_clusters(items), stream)


def papers_parquet(items: Items, stream: pa.NativeFile) -> None:
    write_parquet(_papers(items), stream)


def clusters_csv(items: Items, stream: pa.NativeFile) -> None:
    flat = {name: F.array_join(name, "; ") for name in LISTS} | {"years": F.to_json("years")}
    write_csv(_clusters(items).withColumns(flat), stream)


def papers_csv(items: Items, stream: pa.NativeFile) -> None:
    write_csv(_papers(items), stream)


def _clusters(items: Items) -> DataFrame:
    return (
        items.map.table("map_clusters").drop("map").repartition(1).sortWithinPartitions(F.desc("level"), "cluster_id")
    )


def _papers(items: Items) -> DataFrame:
    papers, clusters = items.map.table("map_members").where("level = 1"), items.map.table("map_clusters")
    papers, described = papers.select("doc_id", F.col("cluster_id").alias("parent_id"), "rank"), list[str]()
    for level in range(1, LEVELS + 1):
        own = [f"cluster_{level}", f"label_{level}"]
        above = (
            clusters.where(F.col("level") == level).select("cluster_id", "label", "parent_id").toDF(*own, "parent_id")
        )
        papers, described = (
            papers.withColumnRenamed("parent_id", own[0]).join(F.broadcast(above), own[0]),
            described + own,
        )
    papers = papers.join(items.map.results.table("documents"), "doc_id")
    order, parts = (
        ("cluster_3", "cluster_2", "cluster_1", "rank"),
        1 + items.map.levels[0]["documents"] // PAPERS_AT_ONCE,
    )
    papers = papers.select("doc_id", "pmid", "doi", "year", "title", "journal", *described, "rank")
    return papers.repartitionByRange(parts, *order).sortWithinPartitions(*order)
