"""Printing, so that a CI runner takes nothing from a repository for a command."""

from collections.abc import Iterable

import click

from merge_system.text.display import inert, one_line

EMPTY_LEDGER = "The ledger is empty. `merge ledger fetch` gets another clone's."


def print_text(text: str) -> None:
    click.echo(inert(text))


def print_json(text: str) -> None:
    click.echo(inert(text, as_json=True))


def print_fields(fields: object) -> None:
    """A record or a mapping, as the one object that `--json` prints."""
    from msgspec import to_builtins

    from merge_system.report.schema import to_json

    print_json(to_json(to_builtins(fields)))


def print_remarks(remarks: Iterable[str]) -> None:
    for remark in remarks:
        click.echo(inert(one_line(remark)), err=True)


def saved_hints(refs: Iterable[str]) -> str:
    return "".join(f"\nYour edits are saved. To get a file back: git show {ref}:PATH" for ref in refs)
