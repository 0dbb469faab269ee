"""spark-submit jobs/kos.py CONFIG [--query TEXT] [--curation FILE]"""

import sys

from sciatlas.cli import main

main(["kos", *sys.argv[1:]])
