(source_file (import_declaration (import_spec)) @import)
(source_file (import_declaration "import" @name (import_spec_list)) @import)
(import_spec_list (import_spec path: (_) @name) @import)
(source_file (function_declaration name: (_) @name) @definition (#not-eq? @name "init"))
(source_file (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @signature)) name: (_) @name) @definition)
(source_file (type_declaration . (_ name: (_) @name) .) @definition)
(source_file [(const_declaration . (const_spec name: (_) @name value: (_) @value) .) (var_declaration . (var_spec . name: (_) @name) .)] @member)
(var_spec_list (var_spec . name: (_) @name) @member)
(const_declaration (const_spec . name: (_) @name) @entry)
(const_declaration (const_spec . name: (_) @name value: (_) @value) @member (#not-match? @value "iota"))
; Fields are encoded, and may be given, by position. A tag shows that they go by name.
(field_declaration_list (field_declaration . (_) @name) @member (#set! ordered))
(field_declaration_list (field_declaration . (_) @name tag: (_) @_tag) @member (#match? @_tag "(json|yaml|toml):"))
(interface_type (method_elem name: (_) @name) @member)
(literal_value (keyed_element . (_) @name) @element)
(expression_switch_statement value: (_) (expression_case value: (_) @name) @member (#set! ordered))
(source_file [(var_declaration (var_spec_list . (var_spec . name: (_) @name))) (const_declaration "(" . (const_spec . name: (_) @name))] @definition)

; Names that a scope may have only once.
(source_file [
   (function_declaration name: (_) @unique) (type_declaration (_ name: (_) @unique)) (const_declaration (const_spec (identifier) @unique))
   (var_declaration [(var_spec (identifier) @unique) (var_spec_list (var_spec (identifier) @unique))])]
  (#not-eq? @unique "init") (#set! shared))
(source_file (method_declaration receiver: (parameter_list (parameter_declaration type: (_) @signature)) name: (_) @unique) (#set! shared))
; A field has the scope of its type's methods.
(source_file (type_declaration (type_spec name: (_) @signature type: (struct_type (field_declaration_list (field_declaration (field_identifier) @unique)))))
  (#set! shared))
; `:=` needs only one new name on its left.
(statement_list [(short_var_declaration left: (_) @unique) (var_declaration (var_spec (identifier) @unique))] (#set! noun "variable"))
(parameter_list (parameter_declaration (identifier) @unique) (#set! noun "parameter"))
(expression_switch_statement (expression_case value: (expression_list (_) @unique)) (#set! noun "case label"))
(type_switch_statement (type_case type: (_) @unique) (#set! noun "case label"))
(_ (default_case "default" @unique) (#set! noun "case label"))
(field_declaration_list (field_declaration tag: (_) @unique)
  (#set! noun "tag") (#set! part "(?P<scope>json|yaml|toml|bson|db|mapstructure):\"(?P<name>(?!-\")[^\",]+)"))
