"""spark-submit jobs/recommend.py CONFIG [--category C]"""

import sys

from sciatlas.cli import main

main(["recommend", *sys.argv[1:]])
