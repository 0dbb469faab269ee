import configparser
import re
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from sciatlas.runtime.jars import ARTIFACTS, PINNED
from sciatlas.runtime.workers import PACKAGES
from tests.support.project import ROOT


def test_doctor_asks_for_the_dependencies_of_setup_cfg():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    wanted = dict(re.findall(r"(?m)^([\w-]+)(.*)", setup["options"]["install_requires"]))
    assert {*PACKAGES, "pyspark"} == set(wanted)
    assert {name: it[2:] for name, it in wanted.items() if it.startswith("==")} == PINNED
    assert {artifact.rpartition(":")[2] for artifact in ARTIFACTS} == {PINNED["delta-spark"], PINNED["graphframes-py"]}


def read_lock():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def collect_dependencies(name, extras, versions):
    """Add the installed version of each direct and indirect dependency of `name` to `versions`."""
    for requirement in map(Requirement, metadata.requires(name) or ()):
        if requirement.marker and not any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            continue
        dependency = canonicalize_name(requirement.name)
        if dependency not in versions or requirement.extras:
            versions[dependency] = metadata.version(dependency)
            collect_dependencies(dependency, requirement.extras, versions)


def test_the_lock_has_only_exact_versions_and_no_address():
    assert {specifier.operator for requirement in read_lock() for specifier in requirement.specifier} == {"=="}
    assert "//" not in (ROOT / "constraints.txt").read_text()


def test_the_lock_satisfies_every_range_in_setup_cfg():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    lines = "\n".join([setup["options"]["install_requires"], *setup["options.extras_require"].values()]).split()
    locked_versions = {requirement.name: next(iter(requirement.specifier)).version for requirement in read_lock()}
    for requirement in map(Requirement, lines):
        assert locked_versions[canonicalize_name(requirement.name)] in requirement.specifier, "run `make lock`"


def test_every_installed_dependency_has_its_locked_version():
    versions = {}
    collect_dependencies("sciatlas", ["dev", "doc2vec"], versions)
    locked = {requirement.name: requirement.specifier for requirement in read_lock()}
    assert versions.keys() > set(PACKAGES)
    assert {name: version for name, version in versions.items() if version not in locked.get(name, ())} == {}


def test_every_file_names_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert f"python_requires = >={version}\n" in (ROOT / "setup.cfg").read_text()
    assert f"FROM python:{version}-" in (ROOT / "docker" / "Dockerfile").read_text()
