(import_statement source: (_) @module) @import
(import_clause (identifier) @alias (#set! name "default"))
(namespace_import (identifier) @alias)
(import_specifier name: (_) @name alias: (_)? @alias)

; A re-export binds nothing in the file itself.
(export_statement source: (_) @module) @import @shared @repeats
(export_statement "*" @name)
(namespace_export (_) @alias)
(export_specifier name: (_) @name alias: (_)? @alias)

; A name that the file exports counts as an import from the file itself.
(export_statement (export_clause) !source) @import @shared @repeats
(export_statement
  "default"
  [declaration: (_ name: (_) @name @import @shared) value: (identifier) @name @import @shared]
  (#set! alias "default"))

(call_expression function: (import) arguments: (arguments (string) @module @import))
(call_expression
  function: (identifier) @_function
  arguments: (arguments . (string) @module @import)
  (#eq? @_function "require"))
(variable_declarator
  value: (call_expression function: (identifier) @_function arguments: (arguments . (string) @module))
  (#eq? @_function "require")) @import
(variable_declarator
  name: [
    (identifier) @alias
    (object_pattern (shorthand_property_identifier_pattern) @name)
    (object_pattern (object_assignment_pattern left: (_) @name) @optional)
    (object_pattern (pair_pattern key: (_) @name value: (identifier) @alias))
  ]
  value: (call_expression function: (identifier) @_function arguments: (arguments . (string)))
  (#eq? @_function "require"))

(try_statement body: (_) @optional handler: (_))

(call_expression
  function: (member_expression) @_function
  arguments: (arguments . (string) @module @import @optional)
  (#match? @_function "\\.(mock|doMock|requireActual|importActual)$|^require\\.resolve$"))
; A name that is put together at run time.
(call_expression
  function: [(import) (identifier)] @_function
  arguments: (arguments . [(template_string) (binary_expression)] @module @import @optional)
  (#any-of? @_function "import" "require"))
