import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub.hf_api
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import sciatlas
from sciatlas.cli import main
from sciatlas.downloads import nlm_files, openalex_filter, pubmed_query, service
from sciatlas.session import spark_session
from tests.support import planted, tangled
from tests.support.hub import serve_hub
from tests.support.processes import DRIVER_OPTIONS, quick_driver
from tests.support.project import ODD_FOLDER, ROOT
from tests.support.services import Services, serving

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
os.environ.setdefault(DRIVER_OPTIONS, quick_driver())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Skip the slow tests that would start after the Unix time in SCIATLAS_SLOW_TEST_DEADLINE, which .ci/run sets."""
    deadline = float(os.environ.get("SCIATLAS_SLOW_TEST_DEADLINE", "inf"))
    if item.get_closest_marker("slow") and time.time() > deadline:
        pytest.skip(f"no time was left for {item.nodeid}")


@pytest.fixture(scope="session")
def spark():
    return spark_session({"spark.master": "local[2]", "spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "2"})


@pytest.fixture
def interpreted(spark, monkeypatch):
    """For many runs on a few hundred rows, where generating code for a query takes longer than interpreting it."""
    name, value = "spark.sql.codegen.factoryMode", "NO_CODEGEN"
    monkeypatch.setenv(DRIVER_OPTIONS, f"{os.environ[DRIVER_OPTIONS]} -D{name}={value}")
    spark.conf.set(name, value)
    yield
    spark.conf.unset(name)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real records in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tangled_run(spark, tmp_path_factory):
    """The tangled synthetic corpus, its configuration file and its results. Tests must not run it again in place."""
    corpus = tangled.generate()
    folder = tmp_path_factory.mktemp("tangled") / ODD_FOLDER
    folder.mkdir()
    config = corpus.save(folder)
    return corpus, config, sciatlas.run(config, quiet=True)


@pytest.fixture(scope="session")
def planted_run(spark, tmp_path_factory):
    config = planted.save(tmp_path_factory.mktemp("planted"))
    return sciatlas.run(config, overrides=planted.OVERRIDES, quiet=True)


@pytest.fixture
def services(monkeypatch, tmp_path):
    """Every service that `fetch` knows, mocked on loopback. Pauses and rate limits are short."""
    mock = Services()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(service, "FIRST_PAUSE_SECONDS", 0.001)
    for module in (nlm_files, openalex_filter, pubmed_query):
        monkeypatch.setattr(module, "REQUESTS_PER_SECOND", 1000)
    for name in ("NCBI_API_KEY", "NCBI_EMAIL", "OPENALEX_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with serving(mock) as addresses:
        assert addresses.keys() == service.ADDRESSES.keys()
        for name, address in (addresses | {"no_proxy": "*"}).items():
            monkeypatch.setenv(name, address)
        yield mock


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A mock of the Hugging Face Hub on loopback, with an empty cache, for this process and those that it starts."""
    with serve_hub() as mock:
        cache_directory = str(tmp_path / "hub-cache")
        variables = {"HF_ENDPOINT": mock.url, "HF_HUB_CACHE": cache_directory, "HF_HUB_DISABLE_TELEMETRY": "1"}
        for name, value in (variables | {"no_proxy": "*"}).items():
            monkeypatch.setenv(name, value)
        # The library reads the environment once, when it is imported.
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", mock.url)
        constants = {
            "ENDPOINT": mock.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": mock.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": cache_directory,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in constants.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        yield mock


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def command(spark, plain_command):
    return plain_command


@pytest.fixture
def plain_command(capsys):
    """Runs `sciatlas ...` in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(os.fspath, arguments)))
        return Outcome(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def open_page():
    """Opens a page with no network. A script error or a request fails the test."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def opened(path):
            page = browser.new_context(offline=True, reduced_motion="reduce").new_page()
            page.on("pageerror", problems.append)
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
            page.goto(Path(str(path)).as_uri())
            return page

        yield opened
        browser.close()
    assert problems == []


@pytest.fixture
def open_report(open_page):
    return lambda warehouse: open_page(warehouse / "report" / "index.html")
