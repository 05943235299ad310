"""Formats that are merged by lines, or as another language, and whose results are checked for keys and syntax."""

from msgspec.structs import replace

from merge_system.syntax import outlines, parsers
from merge_system.syntax.keys import builds, catalogs, definitions, dependencies, markup, nested
from merge_system.syntax.language import Language
from merge_system.syntax.languages.jvm import KOTLIN

_JSON_FILES = "*.xcstrings *.arb *.webmanifest *.ipynb *.geojson *.code-workspace .babelrc Package.resolved"
_JSON_LOCKS = "package-lock.json npm-shrinkwrap.json packages.lock.json composer.lock Pipfile.lock flake.lock deno.lock"
_XML_FILES = (
    "*.svg *.plist *.entitlements *.stringsdict *.storyboard *.xib *.targets *.vcxproj *.fsproj *.vbproj *.resw "
    "*.xsd *.xsl *.xslt *.wxs *.qrc App.config Web.config"
)
_INI_FILES = "*.desktop .gitmodules .pylintrc .flake8 .coveragerc"

CHECKED = (
    Language("json", f"{_JSON_FILES} {_JSON_LOCKS}".split(), check=parsers.json, keys=nested.bracketed),
    Language("json5", ["*.json5", "bun.lock"], keys=nested.bracketed),
    Language("property list", ["*.pbxproj", "*.strings"], keys=nested.bracketed),
    Language("xml", _XML_FILES.split(), check=parsers.xml, keys=markup.xml_keys),
    Language(
        "xliff", ["*.xlf", "*.xliff"], check=parsers.xml, keys=markup.xml_keys, translations=catalogs.xliff_translations
    ),
    Language("gettext", ["*.po", "*.pot"], keys=catalogs.po_keys, translations=catalogs.po_translations),
    Language("fluent", ["*.ftl"], keys=catalogs.fluent_keys),
    Language("yaml", ["pnpm-lock.yaml", "pubspec.lock", "Podfile.lock"], keys=nested.indented),
    Language("yaml", ["*.yaml.j2", "*.yml.j2", "*.yaml.tpl", "*.yaml.tmpl", "*.gotmpl"], keys=nested.yaml_keys),
    Language("template", ["*.tpl"], keys=nested.template_definitions),
    Language("graphql", ["*.graphql", "*.graphqls", "*.gql"], keys=definitions.graphql_keys),
    Language("nix", ["*.nix"], keys=definitions.nix_keys),
    Language("toml", ["Pipfile"], check=parsers.toml),
    Language("toml", ["Cargo.lock", "poetry.lock", "pdm.lock", "uv.lock"], keys=dependencies.toml_packages),
    Language("yarn.lock", ["yarn.lock"], keys=dependencies.yarn_packages),
    Language("Gemfile.lock", ["Gemfile.lock", "gems.locked"], keys=dependencies.locked_gems),
    replace(KOTLIN, files=["*.gradle.kts"], keys=builds.gradle_keys),
    Language("ini", _INI_FILES.split(), outline=outlines.ini),
    Language(
        "properties",
        ["*.env", "*.env.example", "*.env.sample", "env.example", "env.sample", ".flaskenv"],
        outline=outlines.properties,
    ),
)
