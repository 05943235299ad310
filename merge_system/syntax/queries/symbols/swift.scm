[(class_declaration name: (_) @name body: (_) @body) (class_declaration (inheritance_specifier inherits_from: (_) @base))
 (protocol_declaration (inheritance_specifier inherits_from: (_) @base))] @class
(class_declaration "extension" (#set! extension)) @class
(protocol_declaration name: (_) @name body: (_) @body (#set! interface)) @class
(typealias_declaration name: (type_identifier) @name "=" . (_) @base (#set! alias)) @class

; Each pattern for a function_declaration takes a fifth of a second to compile, so its result is not read.
[(function_declaration name: (simple_identifier) @name body: (_) @body)
 (protocol_function_declaration name: (simple_identifier) @name) (init_declaration "init" @name)
 (lambda_literal) (computed_property)] @function

[(property_declaration name: (pattern) @name) (property_declaration (type_annotation (_) @type)) (property_declaration value: (_) @value)
 (protocol_property_declaration name: (_) @name) (parameter name: (simple_identifier) @name . ":" . (_) @type)
 (lambda_parameter name: (simple_identifier) @name) (for_statement item: (_) @name)
 (if_statement bound_identifier: (_) @name) (guard_statement bound_identifier: (_) @name)
 (while_statement bound_identifier: (_) @name) (switch_pattern (pattern (pattern bound_identifier: (_) @name)))] @variable
(enum_entry name: (simple_identifier) @name (#set! enumerator)) @variable
(pattern bound_identifier: (_) @name) @pattern
(pattern [(pattern) (simple_identifier)] @name) @pattern

(navigation_expression target: (_) @object suffix: (navigation_suffix suffix: (_) @name)) @access
(user_type (type_identifier) @object . (type_identifier) @name) @access
(call_expression . (_) @callee (call_suffix (value_arguments) @arguments)) @call
(value_argument name: (_ (_) @name)) @key
[(optional_type wrapped: (_) @inner) (user_type . (type_identifier) @inner .)
 (user_type . (type_identifier) @inner . (type_arguments) .)] @wrapper
