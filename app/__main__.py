"""`python -m app` is `roost`."""

from app.cli import main

main()
