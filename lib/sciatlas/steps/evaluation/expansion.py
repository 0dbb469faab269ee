"""From labels to topics: a document has the topics of its labels, and all those above them in the tree."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sciatlas.config.model import Evaluation

# Check tags that MeSH gives no place in its tree.
OUTSIDE_THE_TREE = ("d005260", "d008297", "female", "male")


def topic_tree(taxonomy: DataFrame, settings: Evaluation) -> DataFrame:
    """Each `node` of the tree with its topic and category: the narrowest that holds it, by default its top node."""
    if settings.categories:
        category = F.try_element_at(F.array_intersect("lineage", F.lit(settings.categories)), F.lit(-1))
    else:
        tops = taxonomy.where("depth = 1").agg(F.collect_list("topic_id").alias("tops"))
        taxonomy, category = taxonomy.crossJoin(tops), F.array_min(F.array_intersect("lineage", "tops"))
    tree = taxonomy.select("*", F.col("topic_id").alias("node"), category.alias("category")).drop("tops")
    if settings.protocol == "diverse_sources":
        return tree
    # The earlier protocol has one topic for a descriptor in a branch, which goes by its lowest tree number there.
    descriptor = Window.partitionBy("label", "name", F.coalesce("category", F.col("lineage")[0]))
    return tree.withColumn("topic_id", F.min("node").over(descriptor))


def topics_by_key(tree: DataFrame, labels: DataFrame) -> DataFrame:
    """The topics that the labels' ids and names lead to, in lower case. A name never shadows another node's id."""
    keys = (
        F.struct(F.lower(name).alias("key"), F.lit(name == "name").alias("is_name"))
        for name in ("label", "node", "name")
    )
    keyed = tree.select(F.inline(F.array(*keys)), "lineage")
    in_use = labels.select(F.explode(F.array(F.lower("label"), F.lower("name"))).alias("key"))
    keyed = keyed.join(F.broadcast(in_use), "key", "left_semi")
    keyed = keyed.withColumn("wins", F.col("is_name") == F.min("is_name").over(Window.partitionBy("key")))
    return (
        keyed.where("wins")
        .select("key", F.explode("lineage").alias("node"))
        .join(tree.select("node", "topic_id"), "node")
        .groupBy("key")
        .agg(F.collect_set("topic_id").alias("topic_ids"))
    )


def label_topics(labels: DataFrame, lookup: DataFrame) -> DataFrame:
    """Add `topic_ids` to each distinct label. It is null for a label that the tree lacks."""
    # An mtrees file knows no UIs, so records also match by name.
    for column in ("label", "name"):
        found = F.broadcast(lookup.toDF(f"{column}_key", f"by_{column}"))
        labels = labels.join(found, F.lower(column) == F.col(f"{column}_key"), "left")
    return labels.select("label", "name", "count", F.coalesce("by_label", "by_name").alias("topic_ids"))


def counted_labels(labels: DataFrame, tree: DataFrame, stage: Callable[[DataFrame], DataFrame]) -> DataFrame:
    """`label_topics` for the distinct ones among these rows of `labels`."""
    distinct = stage(labels.groupBy("label", "name").count())
    return stage(label_topics(distinct, topics_by_key(tree, distinct)))


def is_unknown() -> Column:
    """For the result of `label_topics`."""
    return F.col("topic_ids").isNull() & ~F.lower("label").isin(*OUTSIDE_THE_TREE)


def document_topics(labels: DataFrame, distinct: DataFrame) -> DataFrame:
    """One row a document. `distinct` is the result of `label_topics`."""
    found = F.broadcast(distinct.withColumnsRenamed({"label": "its_label", "name": "its_name"}))
    labels = labels.join(found, (F.col("label") == F.col("its_label")) & F.col("name").eqNullSafe(F.col("its_name")))
    return labels.groupBy("doc_id").agg(F.array_distinct(F.flatten(F.collect_list("topic_ids"))).alias("topic_ids"))
