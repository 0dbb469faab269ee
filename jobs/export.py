"""spark-submit jobs/export.py CONFIG [--format svg]"""

import sys

from sciatlas.cli import main

main(["export", *sys.argv[1:]])
