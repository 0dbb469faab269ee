"""spark-submit jobs/run.py CONFIG [--until STEP] [--set KEY=VALUE]..."""

import sys

from sciatlas.cli import main

main(["run", *sys.argv[1:]])
