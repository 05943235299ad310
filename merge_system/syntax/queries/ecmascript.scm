(program (import_statement source: (_) @name) @import)
(named_imports (import_specifier) @element)
(export_clause (export_specifier) @element)
(_ [(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name) (class_declaration name: (_) @name)] @definition)
(program (export_statement declaration: (_ name: (_) @name)) @definition)
(program (export_statement source: (_) @name) @import)
(statement_block (lexical_declaration . (variable_declarator name: (identifier) @name) .) @entry)
(program (lexical_declaration . (variable_declarator name: (_) @name value: (_)? @value) .) @member)
(program (export_statement declaration: (lexical_declaration . (variable_declarator name: (_) @name value: (_)? @value) .)) @member)
(class_body (method_definition ["static" "get" "set"]* @signature name: (_) @name) @definition)
(object [(pair key: (_) @name value: (_) @value) (shorthand_property_identifier) @name] @element)
(object (method_definition ["get" "set"]? @signature name: (_) @name) @element)
(object_pattern [(pair_pattern value: (_) @name) (object_assignment_pattern left: (_) @name) (shorthand_property_identifier_pattern) @name] @element)
(switch_body (switch_case value: (_) @name) @entry)
(array (string) @listed)
(_ (expression_statement (call_expression function: (identifier) @signature arguments: (arguments . (string) @name))) @definition
   (#any-of? @signature "test" "it" "describe") (#set! repeats))
(program (variable_declaration . (variable_declarator name: (_) @name) .) @member (#set! repeats))
; An import without names is there for what it does.
(program (import_statement . source: (_) @name) @import (#set! ordered))

; Names that a scope may have only once.
(program [
   (function_declaration name: (_) @unique) (class_declaration name: (_) @unique)
   (lexical_declaration (variable_declarator name: [
     (identifier) @unique (array_pattern (identifier) @unique)
     (object_pattern [(shorthand_property_identifier_pattern) @unique (pair_pattern value: (identifier) @unique)])]))])
(program (export_statement declaration: [
   (function_declaration name: (_) @unique) (class_declaration name: (_) @unique)
   (lexical_declaration (variable_declarator name: [
     (identifier) @unique (array_pattern (identifier) @unique)
     (object_pattern [(shorthand_property_identifier_pattern) @unique (pair_pattern value: (identifier) @unique)])]))]))
(statement_block [
   (function_declaration name: (_) @unique) (class_declaration name: (_) @unique)
   (lexical_declaration (variable_declarator name: [
     (identifier) @unique (array_pattern (identifier) @unique)
     (object_pattern [(shorthand_property_identifier_pattern) @unique (pair_pattern value: (identifier) @unique)])]))])
(program (export_statement (export_clause (export_specifier (identifier) @unique .))) (#set! noun "export"))
(switch_body (switch_default "default" @unique) (#set! noun "case label"))
(program (export_statement "default" @unique) (#set! noun "export"))
