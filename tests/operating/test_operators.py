"""`status`, `doctor`, the catalog, and credentials."""

import json
from dataclasses import replace

import pytest
import torch

import sciatlas
from sciatlas.algorithms import products
from sciatlas.algorithms.encoding import best_precision
from sciatlas.api import diagnosis
from sciatlas.api import runs as api
from sciatlas.errors import InputError
from sciatlas.warehouse.tables import TABLES
from tests.support.project import files_in
from tests.support.tiny_model import save_model

SECRET = "*s3cr3t/+Key #1"


def test_status_gives_runs_timings_rows_and_rejects(command, two_runs):
    config, first, second = two_runs
    before = files_in(config.parent)
    lines = [" ".join(line.split()) for line in command("status", config).out.splitlines()]
    assert "Readers see run 2." in lines
    assert {f"clusters {second.run.seconds['clusters']:.1f} s", f"documents {second.table('documents').count()}"} < set(
        lines
    )
    assert any(line.startswith("openalex: 2, such as") and "part0.jsonl" in line for line in lines)

    found = json.loads(command("status", config, "--format", "json", "--run", "1").out)
    assert (found["published"], found["described"], found["lock"]) == (2, 1, None)
    assert [(run["status"], run["rows"]) for run in found["runs"]] == [
        ("complete", it.run.rows) for it in (first, second)
    ]
    assert found["runs"][0]["seconds"] == first.run.seconds
    assert [(it["input"], it["rows"], it["position"]) for it in found["rejects"]] == [("openalex", 2, 61)]
    assert files_in(config.parent) == before


def test_status_before_the_first_run_during_one_and_after_a_failure(command, spark, small, tmp_path, monkeypatch):
    assert "No run has been published." in command("status", small).out
    assert not (tmp_path / "warehouse").exists()
    sciatlas.run(small, until="corpus", quiet=True)
    during = []

    def failing(context):
        during.append(command("status", small).out)
        raise RuntimeError(f"The server refused the key {SECRET}.\n\tat somewhere")

    monkeypatch.setattr(api, "STEPS", [replace(it, compute=failing) if it.name == "links" else it for it in api.STEPS])
    spark.conf.set("fs.s3a.secret.key", SECRET)
    try:
        failed = command("run", small)
    finally:
        spark.conf.unset("fs.s3a.secret.key")
    assert (failed.status, "RuntimeError" in failed.err, SECRET in failed.err) == (1, True, False)
    assert "now in links" in during[0]
    assert "in links: The server refused the key [redacted].\n" in command("status", small).out


@pytest.mark.parametrize(
    "setting",
    [
        "warehouse=s3a://AKIA:s3cr3t/+Key@bucket/warehouse",
        "inputs.documents=s3://bucket/a.csv?secret_key=s3cr3t",
        "spark={spark.hadoop.fs.s3a.secret.key: [s3cr3t]}",
    ],
)
def test_a_secret_in_the_wrong_place_is_refused_without_being_repeated(plain_command, small, setting):
    outcome = plain_command("run", small, "--set", setting)
    assert outcome.status == 2
    assert "s3cr3t" not in outcome.err


def test_doctor_passes_a_sound_setup_and_leaves_nothing(command, small, tmp_path):
    save_model(tmp_path / "model")
    before = set(tmp_path.rglob("*"))
    settings = ["--set", "text.model=model", "--set", "sources.citation.kinds=text", "--set", "warehouse=new/one"]
    outcome = command("doctor", small, *settings)
    checks = ["java", "versions", "spark", "jars", "inputs", "model", "warehouse", "workers"]
    assert (outcome.status, [line.split()[:2] for line in outcome.out.splitlines()]) == (
        0,
        [["ok", it] for it in checks],
    )
    assert set(tmp_path.rglob("*")) == before


def test_the_trial_loads_the_model_also_where_no_lower_precision_is_quick(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr(products, "quick_precision", lambda _: "float32")
    with pytest.raises(InputError, match="did not load"):
        best_precision(str(tmp_path), torch.device("cpu"), diagnosis.TRIAL)


def test_doctor_names_the_fix_for_each_fault(small, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text("{}")
    own = diagnosis.installed()
    monkeypatch.setattr(diagnosis, "installed", lambda: own | {"pyarrow": "99.0"})
    monkeypatch.setitem(diagnosis.PINNED, "delta-spark", "9.9")
    jars = {f"{name}1": file for name, file in diagnosis.ARTIFACTS.items()}
    monkeypatch.setattr(diagnosis, "ARTIFACTS", jars)
    wrong = {"inputs.documents": "none.csv", "warehouse": "papers.csv/below", "text.model": "model"}
    findings = sciatlas.doctor(small, overrides=wrong | {"sources.citation.kinds": "text"})
    faults = {finding.check: finding.detail for finding in findings if not finding.is_sound}
    fixes = {
        "versions": "pip install delta-spark==9.9",
        "jars": "Replace it by io.delta",
        "inputs": "Check the path",
        "model": "Check the name or directory",
        "warehouse": "choose another `warehouse`",
        "workers": "-m pip install pyarrow==99.0",
    }
    assert {check: fixes.get(check, "?") in detail for check, detail in faults.items()} == dict.fromkeys(fixes, True)


@pytest.mark.slow
def test_the_catalogs_views_show_the_last_complete_run(spark, copied, two_runs):
    def coverages():
        return [row.coverage for row in spark.sql("SELECT DISTINCT coverage FROM atlas.purity").collect()]

    copied(sciatlas.run, {"catalog": "atlas"}, quiet=True)
    assert {view.name for view in spark.catalog.listTables("atlas") if not view.isTemporary} == {
        table.name for table in TABLES.values() if table.command == "run"
    }
    assert ("nsc", "int", "The number of selected clusters.") in spark.sql("DESCRIBE atlas.purity").collect()
    changed = {"catalog": "atlas", "evaluation.coverages": [0.4]}
    copied(sciatlas.run, changed, until="purity", quiet=True)
    assert coverages() == [0.5]
    copied(sciatlas.run, changed, quiet=True)
    assert coverages() == [0.4]
    assert spark.sql("SELECT max(run_id) FROM atlas.runs").first()[0] == 5


def test_the_catalog_never_replaces_what_is_anothers(spark, small, tmp_path):
    spark.sql("CREATE DATABASE theirs")
    spark.sql("CREATE VIEW theirs.documents AS SELECT 7")
    with pytest.raises(InputError, match=r"theirs\.documents exists, and is no view of this warehouse"):
        sciatlas.run(small, overrides={"catalog": "theirs"}, quiet=True)
    assert spark.table("theirs.documents").first()[0] == 7
