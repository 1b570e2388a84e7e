from jgraph.cli.main import main

main()
