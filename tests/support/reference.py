"""The method in plain Python, written for reading. It shares no code with sciatlas."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations
from statistics import mean, median

CATEGORIES = ["A", "B", "C", "D", "E", "F", "G", "H01", "H02", "I01", "I02", "J01", "J02", "L", "M", "N", "Z"]
TIE = 1e-12


def cosine(one, other):
    return math.fsum(a * b for a, b in zip(one, other, strict=True)) / math.hypot(*one) / math.hypot(*other)


def neighbours(vectors, count):
    """{document: [(neighbour, cosine)]}"""
    found = {}
    for document, vector in vectors.items():
        others = [(other, cosine(vector, vectors[other])) for other in vectors if other != document]
        found[document] = sorted(others, key=lambda pair: (-pair[1], pair[0]))[:count]
    return found


def bipartite_network(core, links):
    """From (document, element) to the documents and {pair: weight}."""
    held = defaultdict(set)
    for document, element in links:
        if document in core:
            held[element].add(document)
    edges = {(document, f"element {name}"): 1 for name, group in held.items() if len(group) > 1 for document in group}
    return {document for document, _ in edges}, {frozenset(pair): 1 for pair in edges}


def citation_network(core, citations):
    outside = [pair for a, b in citations for pair in ((a, b), (b, a)) if pair[1] not in core]
    direct = {frozenset((a, b)): 1 for a, b in citations if a in core and b in core and a != b}
    return set(core), direct | bipartite_network(core, outside)[1]


def text_network(nearest, total):
    edges = Counter()
    for document, found in nearest.items():
        for other, similarity in found:
            if similarity > 0:
                edges[frozenset((document, other))] += similarity
    factor = total / sum(edges.values())
    return {pair: weight * factor for pair, weight in edges.items()}


def lowest_members(ties):
    """Each tied element's connected set, by its lowest member."""
    sets = {}
    for one, other in ties:
        joined = sets.get(one, {one}) | sets.get(other, {other})
        sets.update(dict.fromkeys(joined, joined))
    return {element: min(members) for element, members in sets.items()}


def expanded(documents, labels, descriptors):
    """{tree number: documents}"""
    topics = defaultdict(set)
    for document, label in labels:
        if document in documents and label in descriptors:
            for number in descriptors[label][1]:
                while number:
                    topics[number].add(document)
                    number = number.rpartition(".")[0]
    return dict(topics)


def category_of(topic, categories=CATEGORIES):
    return next((category for category in categories if topic.startswith(category)), None)


def bin_of(size):
    bound = 40
    while size > 2 * bound:
        bound *= 2
    return (bound + 1, 2 * bound) if size > 40 else None


def redundant(topics, threshold):
    """{dropped topic: the one kept in its place}, by complete linkage."""
    distance = {
        (a, b): (-Fraction(len(topics[a] & topics[b]), len(topics[a] | topics[b])), a, b)
        for a, b in combinations(sorted(topics), 2)
    }
    groups = [[topic] for topic in topics]
    while len(groups) > 1:
        farthest, one, other = min(
            (max(distance[min(a, b), max(a, b)] for a in one for b in other), one, other)
            for one, other in combinations(groups, 2)
        )
        if -farthest[0] < Fraction(str(threshold)):
            break
        groups = [group for group in groups if group not in (one, other)] + [one + other]
    ranked = (sorted(group, key=lambda topic: (len(topics[topic]), -topic.count("."), topic)) for group in groups)
    return {topic: kept for kept, *dropped in ranked for topic in dropped}


def drop_reasons(topics, min_topics):
    """{topic: reason or None}"""
    reasons = dict.fromkeys(topics)
    bins = {topic: bin_of(len(documents)) for topic, documents in topics.items()}

    def left():
        return [topic for topic in topics if not reasons[topic]]

    reasons |= {topic: "outside the categories" for topic in left() if not category_of(topic)}
    reasons |= {topic: "outside the size bins" for topic in left() if not bins[topic]}
    filled = Counter(bins[topic] for topic in left())
    reasons |= {topic: "sparse size bin" for topic in left() if filled[bins[topic]] < max(filled.values()) / 2}
    for category in CATEGORIES:
        rivals = {topic: topics[topic] for topic in left() if category_of(topic) == category}
        reasons |= dict.fromkeys(redundant(rivals, 0.5), "redundant")
    filled = Counter((category_of(topic), bins[topic]) for topic in left())
    few = [topic for topic in left() if filled[category_of(topic), bins[topic]] < min_topics]
    return reasons | dict.fromkeys(few, "too few topics in category")


def purity(topic, cluster_of, coverage, min_cluster_size=1):
    """(Purity, NSC)"""
    sizes, hits = Counter(cluster_of.values()), Counter(cluster_of[document] for document in topic)
    eligible = [cluster for cluster in hits if sizes[cluster] >= min_cluster_size]
    found = total = 0
    for count, cluster in enumerate(sorted(eligible, key=lambda cluster: (-hits[cluster], sizes[cluster])), start=1):
        found, total = found + hits[cluster], total + sizes[cluster]
        if found >= len(topic) * Fraction(str(coverage)):
            return found / total, count
    return None, None


def profile(points, size, coverage):
    """From (Purity, NSC) for each resolution to the Purity at NSC 1, 2, ..."""
    documents = Fraction(size) * Fraction(str(coverage))
    length = math.floor(documents / 5)
    best = {1: 0} | {nsc: max(value for value, other in points if other == nsc) for _, nsc in points}
    if max(best) < length:
        best[math.ceil(documents)] = 1
    values = []
    for nsc in range(1, length + 1):
        left, right = max(n for n in best if n <= nsc), min(n for n in best if n >= nsc)
        share = 0 if left == right else (nsc - left) / (right - left)
        values.append(best[left] + share * (best[right] - best[left]))
    return values


def all_profiles(topics, solutions, coverage):
    """({topic: profile}, {(category, bin): profile}) from a list of {document: cluster}."""
    points = {name: [purity(topic, solution, coverage) for solution in solutions] for name, topic in topics.items()}
    groups = defaultdict(list)
    for name, topic in topics.items():
        groups[category_of(name), bin_of(len(topic))].append(points[name])
    categories = {}
    for (category, size_bin), members in groups.items():
        medians = [(median(p for p, _ in at), median(n for _, n in at)) for at in zip(*members, strict=True)]
        categories[category, size_bin] = profile(medians, 1.5 * (size_bin[0] - 1), coverage)
    return {name: profile(points[name], len(topics[name]), coverage) for name in topics}, categories


def higher(one, other):
    return sum(a - b > TIE for a, b in zip(one, other, strict=True)) >= len(one) / 2


def top_third(category_profiles, category):
    by_bin = []
    for (name, size_bin), own in category_profiles.items():
        if name == category:
            rivals = [values for (_, other_bin), values in category_profiles.items() if other_bin == size_bin]
            shares = []
            for value, *all_values in zip(own, *rivals, strict=True):
                free = math.ceil(len(rivals) / 3) - sum(other - value > TIE for other in all_values)
                shares.append(min(1, max(0, free / sum(abs(other - value) <= TIE for other in all_values))))
            by_bin.append(mean(shares))
    return mean(by_bin)


def wilson(successes, trials, z=1.959963984540054):
    centre = successes + z * z / 2
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return (centre - half) / (trials + z * z), (centre + half) / (trials + z * z)


def sign_test(wins, losses):
    return min(1, 2 * sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses))


def benjamini_hochberg(p_values):
    ranked = sorted(p_values)
    return [min(q * len(ranked) / rank for rank, q in enumerate(ranked, start=1) if q >= p) for p in p_values]


def comparisons(networks, reseedings):
    """From {kind: all_profiles(...)} and a list of the same for the reseeded text network."""
    (text, text_categories), found, tests = networks["text"], {}, {}
    for category in {category_of(topic) for topic in text}:
        topics = [topic for topic in text if category_of(topic) == category]
        base = top_third(text_categories, category)
        noise = [[higher(other[topic], text[topic]) for topic in topics] for other, _ in reseedings]
        for kind, (own, own_categories) in networks.items():
            row = found[kind, category] = {"topics": len(topics), "top_third": top_third(own_categories, category)}
            if kind == "text":
                continue
            above = [higher(own[topic], text[topic]) for topic in topics]
            row["absolute_difference"] = mean(above)
            row["relative_difference"] = row["top_third"] - base
            row["absolute_floor"] = mean(map(mean, noise))
            row["relative_floor"] = max((top_third(other, category) - base for _, other in reseedings), key=abs)
            row["low"], row["high"] = wilson(sum(above), len(above))
            row["purity_gain"] = mean(mean(own[topic]) - mean(text[topic]) for topic in topics)
            pairs = [Counter(zip(above, flags, strict=True)) for flags in noise]
            margins = [count[True, False] - count[False, True] for count in pairs]
            margins.append(sum(above) - sum(higher(text[topic], own[topic]) for topic in topics))
            tests[kind, category] = max(sign_test(count[True, False], count[False, True]) for count in pairs), margins
    for (key, (_, margins)), q in zip(tests.items(), benjamini_hochberg([p for p, _ in tests.values()]), strict=True):
        leaning = "better" if min(margins) > 0 else "worse" if max(margins) < 0 else "unsure"
        found[key] |= {"q_value": q, "verdict": leaning if q <= 0.05 else "unsure"}
    return found
