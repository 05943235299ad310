"""Ruby."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from merge_system.syntax.language import Language, Stamp, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, closest, folder_of, joined
from merge_system.syntax.stamps import higher
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, is_outside_private_section

_LONG_HEREDOC_NAME = rb"<<[-~]?+(?:[\w\x80-\xff]{200}|(['\"`])(?:(?!\1).){200})"


def _find_file(files: ProjectFiles, importer: str, module: str) -> list[str]:
    nearby = joined(folder_of(importer), module)
    return files.first_present((nearby, f"{nearby}.rb")) or closest(files.ending_in(module), importer)


def _schema_version(content: bytes) -> Iterator[Stamp]:
    """That of the latest migration."""
    if found := re.search(rb"ActiveRecord::Schema\S*\.define\(version: ([\d_]+)\)", content):
        yield Stamp("version", *found.span(1), higher, has_effect=True)


RUBY = Language(
    "ruby",
    ["*.rb", "*.rake", "*.gemspec", "Gemfile", "Rakefile"],
    "tree_sitter_ruby:language",
    built_in_queries("ruby"),
    inlined=["body_statement"],
    traits=Traits(either_quotes=True, crashes_grammar=(_LONG_HEREDOC_NAME, "a heredoc's name of 200 characters")),
    symbols=Symbols(
        "ruby",
        Modules(
            import_queries=built_in_queries("imports/ruby"),
            import_hints=(b"require", rb"load[ (]"),
            find=_find_file,
            scope="global",
            named_by_path=True,
        ),
        Classes(
            implicit_this=True,
            spread_over_files=True,
            extensions=True,
            member_hooks=(b"method_missing", b"const_missing", b"const_set"),
        ),
        Calls(by_name=True, bare_parameters=True, star_collects=True, implicit_calls=True),
        is_public=is_outside_private_section,
        standalone_files=("Gemfile", "Rakefile"),
        queries=built_in_queries("symbols/ruby"),
    ),
)
RAILS_SCHEMA = replace(
    RUBY,
    name="rails schema",
    files=["schema.rb"],
    queries=built_in_queries("ruby", "rails_schema"),
    traits=replace(RUBY.traits, mergeable_dump=True),
    stamps=_schema_version,
)
