"""Run the command line as `python -m entitydb`."""

from entitydb.cli import main

if __name__ == "__main__":
    main(prog_name="entitydb")
