"""spark-submit jobs/snowball.py CONFIG --seeds FILE"""

import sys

from sciatlas.cli import main

main(["snowball", *sys.argv[1:]])
