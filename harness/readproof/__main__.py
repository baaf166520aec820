from readproof.cli import main

main()
