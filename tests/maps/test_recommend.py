import shlex

import pytest

import sciatlas
from sciatlas import InputError
from tests.support.fields import paper_id
from tests.support.project import keyed, rows


def test_countries_get_the_source_that_follows_them_judged_on_shared_documents(evaluated):
    found = sciatlas.recommend(**evaluated, category="geographicals")
    best, *others = found.networks
    assert (found.network.partition("/")[0], found.topic_count) == ("people", 12)
    assert (best["purity"], best["nsc"], best["covers"]) == (1, 1, pytest.approx(396 / 486))
    by_citation = [row for row in others if row["network"].startswith("citation")]
    assert {row["shared"] for row in by_citation} == {396}
    assert min(row["lead"] for row in by_citation) > 0.7
    results = sciatlas.results(evaluated["config"], overrides=evaluated["overrides"])
    assert [row["network"] for row in rows(results, "recommendations") if row["recommended"]][-1] == found.network


def test_a_named_topic_has_the_purity_of_the_evaluation_and_equals_do_not_clear_the_noise(evaluated):
    found = sciatlas.recommend(**evaluated, topics="asthma surgery COST")
    purity = keyed(sciatlas.results(evaluated["config"], overrides=evaluated["overrides"]), "purity", "purity", "nsc")
    for row in found.networks:
        assert purity[row["network"], row["resolution"], "C01.013", 0.5] == (row["purity"], row["nsc"])
    assert (found.network, found.size, found.clears_noise) == ("citation/mixed", 20, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"topics": ["Asthma", "Glaukoma"]}, "The nearest are: Glaucoma"),
        ({"topics": "relapse vaccine asthma"}, "Asthma Vaccine Relapse"),
        ({"category": "Disease"}, "The nearest are: Diseases"),
        ({"papers": "77777\n88888\n"}, "none of its 2 ids"),
        ({"papers": "1\n3\n10\n"}, "has 2 core documents"),
    ],
)
def test_a_question_without_an_answer_says_why(evaluated, tmp_path, question, message):
    if "papers" in question:
        (tmp_path / "list.txt").write_text(question["papers"])
        question = {"papers": tmp_path / "list.txt"}
    with pytest.raises(InputError, match=message):
        sciatlas.recommend(**evaluated, **question)


@pytest.mark.slow
def test_the_printed_command_builds_the_map_that_shows_a_list_of_papers(command, own, monkeypatch):
    monkeypatch.chdir(own.folder)
    wanted = {paper_id(number) for number in own.papers if own.country_of(number) == 1}
    (own.folder / "my list.txt").write_text("\r\n".join([*wanted, "99999"]), encoding="utf-8-sig")
    outcome = command("recommend", own.config, "--papers", "my list.txt", "--set", "spark.hadoop.x.secret=hush")
    assert "the corpus lacks 1 of its 46 papers" in outcome.err
    _, *printed = shlex.split(outcome.out.splitlines()[2])
    assert ("hush" in outcome.out, command(*printed).status) == (False, 0)
    members = [row for row in rows(sciatlas.results(own.config), "map_members") if row["map"].startswith("people")]
    clusters = {row["cluster_id"] for row in members if row["level"] == 1 and row["doc_id"] in wanted}
    together = [row["doc_id"] in wanted for row in members if row["level"] == 1 and row["cluster_id"] in clusters]
    assert (len(clusters), sum(together) / len(together) > 0.7) == (1, True)


@pytest.mark.slow
def test_tuning_reports_the_held_out_gain_and_its_blend_is_a_network_like_any_other(command, own):
    none = command("recommend", own.config, "--category", "C", "--tune")
    assert "none beat citation and text in the equal mix. The gain is 0." in none.out

    tuning = sciatlas.recommend(own.config, category="Z", tune=True, quiet=True).tuning
    assert (tuning.blend.parts, tuning.blend.text_weight < 1, tuning.baseline.text_weight) == ({"people": 1}, True, 1)
    assert (tuning.gain > 0.1, tuning.clears_noise, tuning.halved) == (True, True, "topics")

    blend = {"sources.both": {"blend": {"citation": 1, "people": 3}, "text_weight": 0.5}}
    results = sciatlas.run(own.config, overrides=blend, quiet=True)
    sizes = keyed(results, "networks", "documents", "edges", "total_weight")
    links = sizes["citation/pure"][1] + sizes["people/pure"][1]
    assert (sizes["both/pure"], sizes["both/text"][2]) == (pytest.approx((486, links, links)), pytest.approx(links / 2))
    weights = results.table("links").where("source = 'both'").groupBy("weight").count().collect()
    assert sorted(weight * count for weight, count in weights) == pytest.approx([links / 4, 3 * links / 4])
    assert ("both/mixed", "Z", 0.5) in keyed(results, "comparisons", "verdict")

    # A map outlives a blend that only --set gave.
    sciatlas.map(own.config, network="both/mixed", overrides=blend, quiet=True)
    assert sciatlas.plan(own.config)["maps"] == "up to date"
