"""spark-submit jobs/players.py CONFIG [--query TEXT] [--for NAME]"""

import sys

from sciatlas.cli import main

main(["players", *sys.argv[1:]])
