#!/usr/bin/env bash
# Usage: setup.sh ENVIRONMENT PIP_ARGUMENT...
# Installs into the virtual environment ENVIRONMENT, creating it if needed, at the versions in constraints.txt.
# TORCH_INDEX is the package index for torch, or empty for pip's default. If it is unset, the hardware decides.
set -euo pipefail
source_directory=$(cd "$(dirname "$0")/.." && pwd)
python_version=$(cat "$source_directory/.python-version")
base_python=${PYTHON:-python$python_version}
environment=$1
python=$environment/bin/python
shift
export PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1

exit_with_error() {
    echo "$1" >&2
    exit 2
}

has_required_version() {
    "$1" --version 2>/dev/null | grep -F "Python $python_version." >/dev/null
}

install_locked() {
    "$python" -m pip install --quiet --constraint "$source_directory/constraints.txt" \
        --build-constraint "$source_directory/constraints.txt" "$@"
}

"${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | grep 'version "25' >/dev/null ||
    exit_with_error "sciatlas needs Java 25: run 'sudo apt-get install openjdk-25-jre-headless' or 'brew install openjdk@25', then try again."

if ! has_required_version "$python" || ! "$python" -m pip --version >/dev/null 2>&1; then
    has_required_version "$base_python" ||
        exit_with_error "sciatlas needs Python $python_version. Set its path like this: make PYTHON=/path/to/python$python_version"
    # --clear deletes the directory's contents, so it applies only to an existing environment.
    if [ -f "$environment/pyvenv.cfg" ]; then
        "$base_python" -m venv --clear "$environment"
    else
        "$base_python" -m venv "$environment"
    fi
fi
install_locked pip

# torch's dependencies come from the default index in the last command, since that index has their locked versions.
if [ -n "${TORCH_INDEX:-}" ]; then
    install_locked --no-deps --index-url "$TORCH_INDEX" torch
elif [ -z "${TORCH_INDEX+set}" ] && [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
    # Only on Linux is the default wheel a CUDA build.
    install_locked --no-deps --retries 0 --timeout 10 --index-url https://download.pytorch.org/whl/cpu torch 2>/dev/null ||
        echo "PyTorch's index did not serve the CPU build of torch, so the larger default build is installed." >&2
fi
install_locked "$@"
