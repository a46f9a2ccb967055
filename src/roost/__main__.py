"""The `roost` command, and `python -m roost`."""

import gc


def main() -> None:
    gc.disable()  # until `cli.main` has loaded the command
    from roost.cli import main

    main.main()


if __name__ == "__main__":
    main()
