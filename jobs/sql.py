"""spark-submit jobs/sql.py CONFIG "SELECT ..." [--format csv]"""

import sys

from sciatlas.cli import main

main(["sql", *sys.argv[1:]])
