"""What a kind of syntax node is to the account. Grammars name their nodes alike, so a plug-in's is covered too."""

import re
from functools import cache
from typing import NamedTuple

from merge_system.text.regexes import lazy_regex


def _kinds(names: str) -> re.Pattern[str]:
    return lazy_regex("|".join(names.split()).replace("*", r"\w*"))


# Each child of a block is a unit of the unit around the block.
_BLOCKS = _kinds(
    "module program source_file *_unit stylesheet block statement_block switch_block match_block colon_block do_block "
    "keyframe_block_list compound_statement *_body body_statement statements statement_list *declaration_list "
    "enum_variant_list enumerator_list then do do_group lambda_literal enum_body_declarations accessor_list "
    "block_mapping block_sequence content interface_type"
)
# So is each child of a collection. A collection in another is a unit itself.
_COLLECTIONS = _kinds(
    "object dictionary hash set *_table flow_mapping object_type object_pattern named_imports export_clause use_list "
    "*_spec_list field_initializer_list literal_value initializer_expression"
)
_LISTS = _kinds(
    "array list string_array symbol_array array_expression array_creation_expression array_initializer array_literal "
    "initializer_list collection_expression flow_sequence"
)
_UNITS = _kinds(
    "*_statement declaration *_definition lexical_declaration field_declaration short_var_declaration *pair *_spec "
    "keyword_argument jsx_attribute attribute Attribute decorator annotation marker_annotation attribute_list "
    "jsx_element jsx_self_closing_element element script_element style_element template_declaration "
    "elif_clause else_if_clause except_clause catch_clause finally_clause catch_block finally_block case_clause "
    "*_case case_item when when_entry elsif rescue ensure switch_entry class_parameter table table_array_element "
    "preproc_if preproc_ifdef preproc_elif preproc_else preproc_def preproc_function_def preproc_include preproc_call "
    "command variable_assignment declaration_command"
)
_PARTS = _kinds("compound_statement body_statement type_case_clause")
# What these hold is the unit itself, so that a new `export` or decorator does not make it another one.
_WRAPPERS = _kinds("export_statement decorated_definition template_declaration redirected_statement labeled_statement")
_STRINGS = _kinds(
    "string *string_literal raw_string template_string encapsed_string ansi_c_string string_value char_literal "
    "character_literal rune_literal heredoc_body nowdoc_body quoted_attribute_value AttValue quoted_key regex "
    "interpolated_string_expression"
)
_SKIPPED = _kinds("*comment Comment jsx_closing_element end_tag ETag")
_DEFINITIONS = _kinds(
    "*function* *method* *class* *constructor* *struct_* *interface* *trait* *enum_declaration enum_item *_specifier "
    "impl_item mod_item module namespace* type_* *record_* object_declaration companion_object decorated_definition "
    "template_declaration macro_definition rule_set table"
)
_IMPORTS = _kinds("*import* use_declaration namespace_use_declaration using_di* preproc_include package_*")
_UNORDERED = _kinds(
    "*field* *property* *pair keyword_argument *ttribute* decorator *annotation *_element element jsx_* *_case when* "
    "case_* switch_* match_arm export_* const_item static_item *_spec keyed_element preproc_* media_* at_rule "
    "access_specifier *_elem"
)
# Brackets matter around one of these, and only inside one of these.
_OPERATIONS = _kinds(
    "binary* boolean_operator comparison_operator not_operator unary* conditional* ternary_expression "
    "*ive_expression *junction_expression comparison_expression equality_expression await* *cast_expression "
    "as_expression"
)
_OPERANDS = _kinds("*member* *attribute field_expression selector_expression field_access subscript* call*")


class Kind(NamedTuple):
    is_block: bool
    is_collection: bool
    is_list: bool
    is_unit: bool
    is_wrapper: bool
    is_string: bool
    is_skipped: bool
    is_definition: bool
    is_import: bool
    is_unordered: bool
    is_operation: bool
    takes_operand: bool


@cache
def kind_of(name: str) -> Kind:
    def among(kinds: re.Pattern[str]) -> bool:
        return bool(kinds.fullmatch(name))

    is_string = among(_STRINGS)
    is_expression = name.endswith(("expression", "parameter", "argument", "invocation", "call", "_type"))
    return Kind(
        is_block=among(_BLOCKS) and not is_string,
        is_collection=among(_COLLECTIONS) or among(_LISTS),
        is_list=among(_LISTS) or name == "block_sequence",
        is_unit=among(_UNITS) and not among(_PARTS),
        is_wrapper=among(_WRAPPERS),
        is_string=is_string,
        is_skipped=among(_SKIPPED),
        is_definition=among(_DEFINITIONS) and not is_expression and not among(_IMPORTS),
        is_import=among(_IMPORTS),
        is_unordered=among(_UNORDERED),
        is_operation=among(_OPERATIONS),
        takes_operand=among(_OPERATIONS) or among(_OPERANDS),
    )
