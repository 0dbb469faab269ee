"""spark-submit jobs/stability.py CONFIG [--network SOURCE/KIND]"""

import sys

from sciatlas.cli import main

main(["stability", *sys.argv[1:]])
