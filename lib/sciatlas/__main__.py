from sciatlas.cli import main

main()
