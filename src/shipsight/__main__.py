"""`python -m shipsight`."""

from shipsight.cli import main

main()
