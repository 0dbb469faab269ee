"""spark-submit jobs/map.py CONFIG [--network SOURCE/KIND] [--size N]"""

import sys

from sciatlas.cli import main

main(["map", *sys.argv[1:]])
