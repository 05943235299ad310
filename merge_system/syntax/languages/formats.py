"""Formats for styles, data and prose."""

from merge_system.syntax import outlines, parsers
from merge_system.syntax.comment_styles import C_STYLE, MARKUP_STYLE, SHELL_STYLE, WHOLE_LINES
from merge_system.syntax.keys import dependencies, markup, nested
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.readers import gettext, indented, notebooks, records, style_sheets

_CSS_VARIABLES = (rb"((?:--|\$)[\w-]+)\s*:", rb"((?:--|\$)[\w-]++)(?!\s*:)")
_SASS_USES = rb"[$@][\w-]++|(?<=@include )[\w-]++|(?<![\w-])[\w-]++(?=\()"
_YAML_ANCHORS = (rb"&(?<![^\s\[{,]&)([\w.-]+)", rb"\*(?<![^\s\[{,]\*)(\w[\w.-]*)")
_CHANGELOG_STEMS = ("CHANGELOG", "CHANGES", "HISTORY", "NEWS")

FORMATS = (
    Language(
        "css",
        ["*.css", "*.scss", "*.less", "*.pcss", "*.postcss"],
        outline=style_sheets.outline,
        check=style_sheets.check,
        traits=Traits(
            style_sheet=True, unordered_keys=True, literal_keys=True, labels=_CSS_VARIABLES, variable_uses=_SASS_USES
        ),
    ),
    Language(
        "indented template",
        ["*.haml", "*.slim", "*.pug"],
        outline=indented.outline,
        indented=True,
        traits=Traits(template=True),
    ),
    Language(
        "gettext",
        ["*.po", "*.pot"],
        outline=gettext.outline,
        data=True,
        comments=WHOLE_LINES,
        traits=Traits(literal_keys=True, catalog=True),
        stamps=gettext.stamps,
    ),
    Language(
        "strings",
        ["*.strings"],
        outline=records.property_list,
        data=True,
        comments=C_STYLE,
        traits=Traits(literal_keys=True, catalog=True),
    ),
    Language("notebook", ["*.ipynb"], outline=notebooks.outline, data=True, stamps=notebooks.stamps),
    Language("json5", ["*.json5"], outline=records.json5, data=True, comments=C_STYLE),
    Language(
        "json",
        ["*.json", "*.jsonc", "*.xcstrings", "*.arb", "*.webmanifest"],
        "tree_sitter_json:language",
        built_in_queries("json"),
        data=True,
        check=parsers.json,
        file_type="config",
        comments=C_STYLE,
        traits=Traits(unordered_keys=True, condition_keys=True),
    ),
    Language(
        "yaml",
        ["*.yaml", "*.yml"],
        "tree_sitter_yaml:language",
        built_in_queries("yaml"),
        inlined=["document", "block_node", "block_mapping", "block_sequence"],
        data=True,
        indented=True,
        check=parsers.yaml,
        file_type="config",
        comments=SHELL_STYLE,
        traits=Traits(optional_quotes=True, labels=_YAML_ANCHORS, labels_come_first=True),
        keys=nested.yaml_keys,
    ),
    Language(
        "toml",
        ["*.toml"],
        "tree_sitter_toml:language",
        built_in_queries("toml"),
        data=True,
        check=parsers.toml,
        file_type="config",
        comments=SHELL_STYLE,
        traits=Traits(unordered_keys=True),
    ),
    Language(
        "xml",
        ["*.xml", "*.csproj", "*.props", "*.resx", "*.xaml"],
        "tree_sitter_xml:language_xml",
        built_in_queries("xml"),
        inlined=["content"],
        check=parsers.xml,
        comments=MARKUP_STYLE,
        traits=Traits(data_elements=True),
        keys=markup.xml_keys,
    ),
    Language(
        "ini", ["*.ini", "*.cfg", ".editorconfig"], outline=outlines.ini, data=True, indented=True, file_type="config"
    ),
    Language(
        "properties", ["*.properties", ".env", ".env.*"], outline=outlines.properties, data=True, file_type="config"
    ),
    Language(
        "ignore",
        [".*ignore", "AUTHORS", "AUTHORS.txt", "CONTRIBUTORS", "CONTRIBUTORS.txt", ".mailmap"],
        outline=outlines.ignore,
        data=True,
        traits=Traits(literal_keys=True),
    ),
    Language(
        "requirements",
        ["*requirements*.txt", "constraints*.txt", "requirements/*.txt"],
        outline=outlines.requirements,
        data=True,
        traits=Traits(literal_keys=True),
    ),
    Language(
        "go.mod", ["go.mod"], outline=outlines.go_mod, traits=Traits(literal_keys=True), keys=dependencies.go_modules
    ),
    Language(
        "go.sum", ["go.sum", "go.work.sum"], outline=outlines.go_sum, data=True, traits=Traits(mergeable_dump=True)
    ),
    Language(
        "protobuf", ["*.proto"], outline=outlines.protobuf, file_type="source", comments=C_STYLE, unscoped=["oneof"]
    ),
    Language(
        "markdown",
        ["*.md", "*.markdown"],
        outline=outlines.markdown,
        indented=True,
        file_type="prose",
        comments=MARKUP_STYLE,
        traits=Traits(prose=True, literal_keys=True),
    ),
    Language(
        "changelog",
        [f"{stem}{ending}" for stem in _CHANGELOG_STEMS for ending in ("", "*.md", "*.rst", ".txt")],
        outline=outlines.changelog,
        indented=True,
        traits=Traits(prose=True, changelog=True, literal_keys=True),
    ),
)
