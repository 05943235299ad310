(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (_ [(identifier) (attribute) (subscript) (call)] @base)) @class
((class_definition superclasses: (_) @_bases) @class (#match? @_bases "NamedTuple\\)$") (#set! record))
((decorator) @note (#match? @note "^@(dataclasses\\.)?dataclass\\b") (#set! record))

[(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) (lambda)] @function
((decorator) @note (#match? @note "(property|\\.setter|\\.deleter)\\s*$") (#set! accessor))
((decorator) @note (#match? @note "^@staticmethod") (#set! static))
((decorator) @note (#match? @note "^@(abc\\.)?abstractmethod") (#set! abstract))
; Any other decorator may return a function with other parameters.
((decorator) @note (#set! decorated)
  (#not-match? @note "^@(\\w+\\.)?(staticmethod|classmethod|abstractmethod|override|overload|final|cache|lru_cache|contextmanager|asynccontextmanager|dataclass)\\b"))

(assignment left: (_) @name type: (_)? @type right: (_)? @value) @variable
((assignment type: (_) @_type) @variable (#match? @_type "^(typing\\.)?ClassVar") (#set! static))
((assignment left: (attribute object: (_) @_self attribute: (_) @name) type: (_)? @type right: (_)? @value) @field
  (#any-of? @_self "self" "cls"))
[(parameters (identifier) @name) (lambda_parameters (identifier) @name) (default_parameter name: (_) @name)
 (list_splat_pattern (_) @name) (dictionary_splat_pattern (_) @name) (as_pattern_target (_) @name)
 (typed_parameter . (identifier) @name type: (_) @type) (typed_default_parameter name: (_) @name type: (_) @type)
 (named_expression name: (_) @name value: (_) @value) (case_pattern (dotted_name . (_) @name .))] @variable
([(for_statement left: (_) @name right: (_) @value) (for_in_clause left: (_) @name right: (_) @value)] @variable (#set! each))
([(pattern_list (_) @name) (tuple_pattern (_) @name) (list_pattern (_) @name) (tuple (_) @name)] @pattern (#set! part))

(attribute object: (_) @object attribute: (_) @name) @access
(call function: (_) @callee arguments: (_) @arguments) @call
(keyword_argument name: (_) @name) @key
(subscript value: (_) @object) @index

[(parenthesized_expression (_) @inner) (await (_) @inner) (type (_) @inner) (string (string_content) @inner)
 (binary_operator left: (_) @inner operator: "|" right: (none))] @wrapper
((generic_type (identifier) @_type (type_parameter . (_) @inner)) @wrapper (#eq? @_type "Optional"))
((generic_type (identifier) @inner) @wrapper (#not-eq? @inner "Optional"))
((subscript value: (_) @inner) @wrapper (#match? @inner "(^|\\.)[A-Z][a-z]\\w*$"))
((generic_type (identifier) @_type (type_parameter . (_) @element)) @collection
  (#any-of? @_type "list" "List" "Sequence" "Iterable" "Iterator" "set"))
([(if_statement condition: (_) @condition) (conditional_expression . (_) . (_) @condition)] @guard
  (#match? @condition "hasattr"))
