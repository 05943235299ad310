(source_file (import) @import)
(_ [(class_declaration name: (_) @name) (object_declaration name: (_) @name)
    (function_declaration (user_type)? @signature name: (_) @name (function_value_parameters) @signature)] @definition)
(source_file (property_declaration (user_type)? @signature (variable_declaration . (identifier) @name) (number_literal)? @value) @member)
(class_body (property_declaration (user_type)? @signature (variable_declaration . (identifier) @name) (number_literal)? @value) @member)
(value_arguments (value_argument . (identifier) @name . "=") @element)
(class_parameters (class_parameter (identifier) @name . ":") @entry)
(function_value_parameters (parameter . (identifier) @name) @entry)
(delegation_specifiers (_) @element)
(enum_class_body (enum_entry (identifier) @name) @entry)
; Gradle's dependencies and projects.
(_ (call_expression . (identifier) @signature (value_arguments) @name .) @member
   (#match? @signature "^(api|kapt|ksp|compileOnly|runtimeOnly|[a-zA-Z]*[iI]mplementation)$") (#set! repeats))
(_ (call_expression . (call_expression . (identifier) @signature (value_arguments) @name .) (annotated_lambda)) @member
   (#match? @signature "^(api|kapt|ksp|compileOnly|runtimeOnly|[a-zA-Z]*[iI]mplementation)$") (#set! repeats))
(source_file (call_expression . (identifier) @signature (value_arguments) @name .) @member
   (#eq? @signature "include") (#set! repeats))

; Names that a scope may have only once.
(source_file [(class_declaration name: (_) @unique) (object_declaration name: (_) @unique)] @_item
  (#not-match? @_item "^([^{(]*\\s)?(expect|actual)\\s") (#set! shared))
(source_file [(function_declaration (type_parameters)? @signature [(user_type) (nullable_type)]? @signature name: (_) @unique (function_value_parameters) @signature)
              (property_declaration [(user_type) (nullable_type)]? @signature (variable_declaration . (identifier) @unique))] @_item
  (#not-match? @_item "^([^{=]*\\s)?(private|expect|actual)\\s") (#set! noun "declaration") (#set! shared))
(block (property_declaration (variable_declaration . (identifier) @unique)) (#set! noun "variable"))
(when_expression (when_entry condition: (_) @unique) (#set! noun "case label"))
