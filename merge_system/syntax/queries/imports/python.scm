(module) @shared

(import_statement) @import
; `import a.b` and `import a.c` both bind `a`.
(import_statement name: (dotted_name) @whole @repeats)
(import_statement name: (aliased_import name: (_) @whole alias: (_) @alias))

(import_from_statement module_name: (_) @module) @import
(import_from_statement name: (dotted_name) @name)
(import_from_statement name: (aliased_import name: (_) @name alias: (_) @alias))
(wildcard_import) @name

(future_import_statement "__future__" @module) @import
(future_import_statement name: (dotted_name) @name)

(try_statement
  body: (_) @optional
  (except_clause) @_handler
  (#match? @_handler "^except\\s*:|^except[^:]*(ImportError|ModuleNotFoundError|Exception)"))
; The fallback is for a project that lacks the first choice.
((except_clause) @optional (#match? @optional "^except[^:]*(ImportError|ModuleNotFoundError)"))

; A module that is named in a string. `patch` also takes a name within the module.
(call
  function: (_) @_function
  arguments: (argument_list . (string (string_content) @module) @import @optional)
  (#match? @_function "^([\\w.]*\\.)?(import_module|importorskip|__import__|patch|setattr)$"))
