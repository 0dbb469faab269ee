#!/usr/bin/env bash
# Usage: build_gensim.sh [PYTHON]
# Writes dist/gensim-*.whl at the version in constraints.txt. `search` and `kos` train Doc2Vec with it.
# gensim has no wheel beyond Python 3.13, and the C files in its source release are too old to compile.
set -euo pipefail
python=${1:-python3}
source_directory=$(cd "$(dirname "$0")/.." && pwd)
lock_file=$source_directory/constraints.txt
build_directory=$(mktemp -d)
trap 'rm -rf "$build_directory"' EXIT

# gensim's setup.py causes hundreds of warnings, so pip's output is shown only after a failure.
run_pip() {
    "$python" -m pip "$@" --quiet --no-deps --build-constraint "$lock_file" >"$build_directory/pip.log" 2>&1 || {
        cat "$build_directory/pip.log" >&2
        exit 1
    }
}

if ! command -v "${CXX:-g++}" >/dev/null; then
    echo "Compiling gensim, which only 'search' and 'kos' use, needs gcc and g++. Install them, then try again." >&2
    exit 2
fi

run_pip download --no-binary gensim --constraint "$lock_file" --dest "$build_directory" gensim
gensim_directory=$build_directory/source
mkdir "$gensim_directory"
tar -C "$gensim_directory" --strip-components 1 -xzf "$build_directory"/gensim-*.tar.gz
# Without the generated files, the build runs the locked Cython.
find "$gensim_directory/gensim" \( -name '*.c' -o -name '*.cpp' \) -delete
# The release lacks the Cython source of one module, which only its Levenshtein index uses.
sed -i.orig '/fastss/d; /levenshtein/d' "$gensim_directory/setup.py" "$gensim_directory/gensim/similarities/__init__.py"
# A wheel for another Python would make `pip install dist/gensim-*.whl` fail.
rm -f "$source_directory"/dist/gensim-*.whl
run_pip wheel --wheel-dir "$source_directory/dist" "$gensim_directory"
