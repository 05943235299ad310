[(class_declaration name: (_) @name body: (_) @body) (class body: (_) @body)] @class

[(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (method_definition name: (_) @name parameters: (_) @parameters body: (_) @body)
 (function_expression parameters: (_) @parameters body: (_) @body) (generator_function parameters: (_) @parameters)
 (arrow_function parameters: (_)? @parameters body: (_) @body)] @function
(arrow_function parameter: (_) @parameter) @function
(method_definition ["get" "set"] (#set! accessor)) @function

(variable_declarator name: (_) @name value: (_)? @value) @variable
((assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field)
[(arrow_function parameter: (_) @name) (catch_clause parameter: (_) @name)] @variable
(for_in_statement left: (_) @name) @variable
(for_in_statement "of" right: (_) @value (#set! each)) @variable
([(object_pattern (_) @name) (array_pattern (_) @name) (pair_pattern value: (_) @name) (rest_pattern (_) @name)
  (assignment_pattern left: (_) @name) (object_assignment_pattern left: (_) @name)] @pattern (#set! part))

(member_expression object: (_) @object property: (_) @name) @access
[(call_expression function: (_) @callee arguments: (arguments) @arguments)
 (new_expression constructor: (_) @callee arguments: (_)? @arguments)] @call
[(object) (array)] @literal
((object_pattern) @literal (#set! pattern))
(shorthand_property_identifier_pattern) @key @name
[(pair key: (_) @name value: (_) @value) (pair_pattern key: (_) @name) (method_definition name: (_) @name)] @key
((shorthand_property_identifier) @key @name (#set! shorthand))
[(spread_element) (pair key: (computed_property_name))] @spread
(subscript_expression object: (_) @object) @index
[(parenthesized_expression . (_) @inner .) (await_expression (_) @inner)] @wrapper
