"""What the Makefile and scripts/setup.sh install."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.project import ROOT

pytestmark = pytest.mark.slow


def write_empty_wheel(directory, name, version):
    with zipfile.ZipFile(directory / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        prefix = f"{name}-{version}.dist-info"
        wheel.writestr(f"{prefix}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{prefix}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{prefix}/RECORD", "")
    return wheel.filename


def run_command(*command, **variables):
    environment = os.environ | variables
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=True).stdout


def test_the_demo_installs_no_development_tools_and_compiles_nothing():
    commands = run_command("make", "--dry-run", "--always-make", "demo")
    assert re.findall(r"setup\.sh \.venv (.*)", commands) == ["--editable ."]
    assert "gensim" not in commands


def test_the_locked_cpu_build_of_torch_replaces_the_default_build_and_its_cuda_libraries(tmp_path):
    locked_versions = dict(re.findall(r"(?m)^(pip|torch)==(\S+)", (ROOT / "constraints.txt").read_text()))
    cpu_version = f"{locked_versions['torch']}+cpu"
    project_directory = tmp_path / "index" / "torch"
    project_directory.mkdir(parents=True)
    wheels = [write_empty_wheel(project_directory, "torch", version) for version in (cpu_version, "99+cpu")]
    (project_directory / "index.html").write_text("".join(f'<a href="file://{wheel}"></a>' for wheel in wheels))

    variables = {"PYTHON": sys.executable, "TORCH_INDEX": project_directory.parent.as_uri()}
    run_command("bash", "scripts/setup.sh", tmp_path / "environment", "torch", **variables)
    installed = run_command(tmp_path / "environment" / "bin" / "python", "-m", "pip", "freeze", "--all")
    assert installed.split() == [f"pip=={locked_versions['pip']}", f"torch=={cpu_version}"]
