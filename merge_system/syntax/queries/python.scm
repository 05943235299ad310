(_ [(import_statement) (future_import_statement)] @import)
(_ (import_from_statement module_name: (_) @name) @import)
(_ (import_from_statement module_name: (_) @name (wildcard_import)) @import (#set! ordered))
(import_from_statement name: (_) @element)
(_ [(function_definition name: (_) @name) (class_definition name: (_) @name)] @definition)
(_ (decorated_definition definition: (_ name: (_) @name)) @definition)
(_ (decorated_definition (decorator) @signature definition: (function_definition name: (_) @name parameters: (_) @signature)) @definition
   (#any-match? @signature "^@.*(overload|register|setter|getter|deleter|dispatch)"))
(module (expression_statement (assignment left: (identifier) @name right: (_)? @value)) @member)
(class_definition body: (block (expression_statement (assignment left: (identifier) @name right: (_)? @value)) @member))
; Data classes and named tuples take their fields by position.
(class_definition body: (block (expression_statement (assignment left: (identifier) @name type: (_) right: (_) @value)) @member)
  (#set! ordered))
(class_definition superclasses: (_) @_bases
  body: (block (expression_statement (assignment left: (_) @name right: (_) @number)) @member)
  (#match? @_bases "Enum|Flag"))
(class_definition body: (block (expression_statement (assignment left: (_) @name right: (call) @_call)) @entry)
  (#match? @_call "auto\\(\\)$"))
(dictionary (pair key: (_) @name) @element)
(set (_) @element)
(argument_list (keyword_argument name: (_) @name) @element)
(parameters [(default_parameter name: (_) @name) (typed_default_parameter name: (_) @name) (typed_parameter . (_) @name) (identifier) @name] @entry)
(list (string) @listed)
(tuple (string) @listed)
(assignment left: (identifier) @_target right: (_ (string) @element) (#eq? @_target "__all__"))
; A field without a default must come before those with one, and is passed by position.
(class_definition body: (block (expression_statement (assignment left: (identifier) @name type: (_) !right)) @entry))

; Names that a scope may have only once.
(module [(function_definition name: (_) @unique) (class_definition name: (_) @unique)])
(module (decorated_definition definition: (_ name: (_) @unique)) @_item
  (#not-match? @_item "^(@.*\\n)*@.*(overload|register|dispatch)"))
(module (expression_statement (assignment left: (identifier) @unique right: [(string) (integer) (float) (true) (false) (dictionary) (list)])))
(block (case_clause . (case_pattern) @unique . consequence: (_)) (#set! noun "case label") (#set! unwrap "case_pattern union_pattern"))
(keyword_argument name: (_) @_key value: (list (string) @unique) (#eq? @_key "install_requires")
  (#set! noun "dependency") (#set! fold) (#set! part "^.(?P<name>[\\w.-]+(?:\\[[^]]*])?)[^;]*(?P<scope>;.*)?"))
(_ (expression_statement (assignment left: (identifier) @assigned right: (_) @new_value)))
