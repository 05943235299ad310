"""The options that several commands take."""

from pathlib import Path

import click

from merge_system.cli import completers

PATH = click.Path(path_type=Path)

no_gates_option = click.option("--no-gates", is_flag=True, help="Run no gate; they are listed as unchecked.")
output_option = click.option(
    "--output", type=PATH, metavar="DIR", help="Write the reports to DIR.", shell_complete=completers.folders
)
# These two reach a command through its Invocation, and from there its Session.
prefix_option = click.option(
    "--prefix", metavar="DIR", help="The folder that holds upstream.", shell_complete=completers.folders
)
base_option = click.option(
    "--base",
    metavar="REV",
    help="The commit that was copied, where no history is shared.",
    shell_complete=completers.refs,
)
decisions_option = click.option("--decisions", type=PATH, help="Take answers and waivers from this sheet.")
accept_option = click.option("--accept-recommended", is_flag=True, help="Take each open question's recommendation.")
no_commit_option = click.option("--no-commit", is_flag=True, help="When all is clear, leave the merge staged.")
no_input_option = click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
no_model_option = click.option("--no-model", is_flag=True, help="Call no model, though the config has one.")
diff_option = click.option("--diff", is_flag=True, help="Show the changes to the files that are worth a look.")
