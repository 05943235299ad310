"""The options that several groups of commands take."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

no_gates_option = click.option("--no-gates", is_flag=True, help="Run no gate; they are listed as unchecked.")
output_option = click.option("--output", type=PATH, metavar="DIR", help="Write the reports to DIR.")
