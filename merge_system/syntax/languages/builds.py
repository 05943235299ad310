"""The files that build a project, or say who looks after it."""

from merge_system.syntax.comment_styles import C_STYLE, SHELL_STYLE, WHOLE_LINES
from merge_system.syntax.keys import builds
from merge_system.syntax.language import Language, Traits
from merge_system.syntax.readers import cmake, code_owners, dockerfile, gradle, make, records

BUILDS = (
    Language(
        "cmake",
        ["CMakeLists.txt", "*.cmake"],
        outline=cmake.outline,
        comments=SHELL_STYLE,
        traits=Traits(literal_keys=True, variable_uses=rb"[\w.-]+"),
        keys=builds.cmake_targets,
    ),
    Language(
        "make",
        ["Makefile", "GNUmakefile", "Makefile.am", "*.mk"],
        outline=make.outline,
        comments=SHELL_STYLE,
        traits=Traits(script=True, literal_keys=True, variable_uses=rb"\$[({]([\w.-]+)"),
        keys=builds.make_targets,
    ),
    Language(
        "dockerfile",
        ["Dockerfile", "Dockerfile.*", "*.dockerfile", "Containerfile", "Containerfile.*"],
        outline=dockerfile.outline,
        comments=WHOLE_LINES,
        traits=Traits(script=True, literal_keys=True, variable_uses=rb"\$\{?(\w+)"),
    ),
    Language(
        "gradle",
        ["*.gradle"],
        outline=gradle.outline,
        comments=C_STYLE,
        traits=Traits(literal_keys=True, variable_uses=rb"\w+"),
        keys=builds.gradle_keys,
    ),
    Language(
        "xcode project",
        ["*.pbxproj"],
        outline=records.property_list,
        data=True,
        comments=C_STYLE,
        traits=Traits(literal_keys=True),
        stamps=records.xcode_stamps,
    ),
    Language(
        "code owners",
        ["CODEOWNERS"],
        outline=code_owners.outline,
        data=True,
        comments=SHELL_STYLE,
        traits=Traits(literal_keys=True, path_patterns=True),
    ),
)
