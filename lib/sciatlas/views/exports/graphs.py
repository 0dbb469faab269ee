"""One level of a map for VOSviewer, and as GraphML."""

from typing import Any

import pyarrow as pa
from lxml import etree
from lxml.builder import ElementMaker

from sciatlas.views.exports import vosviewer
from sciatlas.views.exports.items import Items

GRAPHML = "http://graphml.graphdrawing.org/xmlns"
NODE_KEYS = {
    "label": "string",
    "size": "int",
    "parent_id": "int",
    "field": "string",
    "terms": "string",
    "mean_year": "double",
    "growth": "double",
    "x": "double",
    "y": "double",
}


def for_vosviewer(items: Items) -> vosviewer.Network:
    return vosviewer.Network(
        items.map.name,
        f"Level {items.level} of a map of {items.map.levels[0]['network']}, by sciatlas.",
        _items(items),
        items.links,
        [(row["label"], row["colour"]) for row in items.map.clusters if row["parent"] is None],
        {"item": "Cluster", "items": "Clusters", "cluster": "Field", "clusters": "Fields"},
    )


def graphml(items: Items, stream: pa.NativeFile) -> None:
    tag = ElementMaker(namespace=GRAPHML, nsmap={None: GRAPHML})
    keys = [(name, "node", kind) for name, kind in NODE_KEYS.items()] + [("weight", "edge", "double")]
    graph = tag.graph(edgedefault="undirected")
    for row in items.clusters:
        values = row | {"field": items.field_of(row)["label"], "terms": "; ".join(row["terms"])}
        known = (tag.data(str(values[name]), key=name) for name in NODE_KEYS if values[name] is not None)
        graph.append(tag.node(*known, id=str(row["cluster_id"])))
    graph.extend(
        tag.edge(tag.data(str(weight), key="weight"), source=str(a), target=str(b)) for a, b, weight in items.links
    )
    declared = (tag.key({"id": name, "for": part, "attr.name": name, "attr.type": kind}) for name, part, kind in keys)
    stream.write(
        etree.tostring(tag.graphml(*declared, graph), xml_declaration=True, encoding="utf-8", pretty_print=True)
    )


def _items(items: Items) -> list[dict[str, Any]]:
    reach = max(max(abs(row["x"]), abs(row["y"])) for row in items.clusters) or 1
    scores = {
        name: key
        for name, key in (("Mean year", "mean_year"), ("Growth", "growth"))
        if any(row[key] for row in items.clusters)
    }
    return [
        {
            "id": row["cluster_id"],
            "label": row["label"],
            "description": _description(row),
            # Its y axis points up.
            "x": round(row["x"] / reach, 6),
            "y": round(-row["y"] / reach, 6),
            "cluster": row["field"] + 1 if row["field"] < vosviewer.MOST_GROUPS else None,
            "weights": {"Papers": row["size"]},
            "scores": {name: row[key] and round(row[key], 3) for name, key in scores.items()},
        }
        for row in items.clusters
    ]


def _description(row: dict[str, Any]) -> str:
    lists = {"Terms": row["terms"], "MeSH": row["mesh"], "Journals": row["journals"]}
    return "".join(f"<p><b>{name}:</b> {vosviewer.as_html('; '.join(it))}</p>" for name, it in lists.items() if it)
