"""spark-submit jobs/landscape.py CONFIG [--query TEXT] [--name NAME]"""

import sys

from sciatlas.cli import main

main(["landscape", *sys.argv[1:]])
