"""spark-submit jobs/search.py CONFIG [--terms TERMS] [--core IDS]"""

import sys

from sciatlas.cli import main

main(["search", *sys.argv[1:]])
