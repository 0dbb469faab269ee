"""spark-submit jobs/pathways.py CONFIG [--query TEXT] [--name NAME]"""

import sys

from sciatlas.cli import main

main(["pathways", *sys.argv[1:]])
