"""`python -m mlp_overlap` is the command line."""

from mlp_overlap.cli.main import main

if __name__ == "__main__":
    main()
