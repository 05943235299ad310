[(class_declaration name: (_) @name) (object_declaration name: (_) @name) (object_literal)] @class
[(class_declaration [(class_body) (enum_class_body)] @body) (object_declaration (class_body) @body)
 (object_literal (class_body) @body)] @class
(class_declaration (primary_constructor (class_parameters) @parameters)) @class
(class_declaration "interface" (#set! interface)) @class
((class_declaration (modifiers) @_modifiers) @class (#match? @_modifiers "\\b(abstract|sealed)\\b") (#set! abstract))
[(class_declaration (delegation_specifiers (_ (_) @base))) (object_declaration (delegation_specifiers (_ (_) @base)))
 (object_literal (delegation_specifiers (_ (_) @base)))] @class
(type_alias type: (_) @name "=" (_) @base (#set! alias)) @class

[(function_declaration name: (_) @name (function_value_parameters) @parameters)
 (function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @type)
 (function_declaration (function_body) @body)
 (secondary_constructor "constructor" @name (function_value_parameters) @parameters)
 (lambda_literal) (anonymous_function) (anonymous_initializer) (getter) (setter)] @function
((function_declaration (modifiers) @_modifiers) @function (#match? @_modifiers "\\babstract\\b") (#set! abstract))

[(property_declaration [(variable_declaration) (multi_variable_declaration)] @name)
 (property_declaration "=" . (_) @value) (property_declaration [(getter) (property_delegate)] @body)
 (parameter . (identifier) @name (_) @type) (class_parameter (identifier) @name . [(user_type) (nullable_type) (function_type)] @type)
 (lambda_parameters (_) @name) (for_statement [(variable_declaration) (multi_variable_declaration)] @name)
 (when_subject (variable_declaration) @name) (catch_block . (identifier) @name) (setter (identifier) @name)
 (type_parameter (identifier) @name)] @variable
((property_declaration (modifiers) @_modifiers) @variable (#match? @_modifiers "\\babstract\\b") (#set! abstract))
(enum_entry (identifier) @name (#set! enumerator)) @variable
(variable_declaration (identifier) @name [(user_type) (nullable_type) (function_type)]? @type) @pattern
(multi_variable_declaration (_) @name (#set! part)) @pattern

[(navigation_expression . (_) @object (identifier) @name .) (callable_reference (identifier) @name .)
 (user_type (identifier) @object . (identifier) @name)] @access
[(call_expression . (_) @callee (value_arguments) @arguments) (constructor_invocation . (_) @callee (value_arguments) @arguments)] @call
(as_expression right: (_) @type) @cast
(value_argument . (identifier) @name . "=") @key
(when_expression (when_subject) (when_entry condition: (_) @label)) @match
(when_expression (when_entry "else") (#set! open)) @match
[(parenthesized_expression (_) @inner) (nullable_type . (_) @inner) (unary_expression argument: (_) @inner "!!")
 (user_type . (identifier) @inner .) (user_type . (identifier) @inner . (type_arguments) .)
 (constructor_invocation . (_) @inner)] @wrapper
