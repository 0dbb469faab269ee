#!/usr/bin/env bash
# Usage: install.sh PREFIX
# Creates an environment with sciatlas, its jobs, and Spark with every jar that it needs. Needs Java and g++.
set -euo pipefail
source_directory=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1"
prefix=$(cd "$1" && pwd)
python=$prefix/bin/python
export PIP_NO_CACHE_DIR=1
# The build host's hardware says nothing about the hosts that run the image.
export TORCH_INDEX=${TORCH_INDEX:-}

bash "$source_directory/scripts/setup.sh" "$prefix" "$source_directory"
bash "$source_directory/scripts/build_gensim.sh" "$python"
bash "$source_directory/scripts/setup.sh" "$prefix" "$source_directory"/dist/gensim-*.whl
cp -r "$source_directory/jobs" "$prefix/"
ln -sfn "$("$python" -c 'import pyspark; print(pyspark.__path__[0])')" "$prefix/spark"

# A session fetches the jars that it lacks. Among Spark's own, they are never sent to executors.
export SPARK_HOME=$prefix/spark
SCIATLAS_JARS=$SPARK_HOME/jars "$python" -c 'from sciatlas.session import spark_session; spark_session({}, with_s3=True)'
"$prefix/bin/sciatlas" doctor
