[(class_declaration name: (_) @name body: (_) @body) (trait_declaration name: (_) @name body: (_) @body)
 (enum_declaration name: (_) @name body: (_) @body) (anonymous_class body: (_) @body)] @class
(interface_declaration name: (_) @name body: (_) @body (#set! interface)) @class
([(class_declaration (abstract_modifier)) (trait_declaration)] @class (#set! abstract))
[(class_declaration [(base_clause (_) @base) (class_interface_clause (_) @base)]) (interface_declaration (base_clause (_) @base))
 (anonymous_class [(base_clause (_) @base) (class_interface_clause (_) @base)])
 (class_declaration body: (_ (use_declaration [(name) (qualified_name)] @base)))
 (trait_declaration body: (_ (use_declaration [(name) (qualified_name)] @base)))] @class

[(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body)
 (method_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_)? @body)
 (anonymous_function) (arrow_function)] @function
(method_declaration (abstract_modifier) (#set! abstract)) @function

[(const_declaration (const_element . (name) @name (_) @value)) (property_declaration type: (_)? @type (property_element name: (_) @name))
 (simple_parameter type: (_)? @type name: (_) @name) (variadic_parameter name: (_) @name)
 (assignment_expression left: (variable_name) @name right: (_) @value)] @variable
(property_promotion_parameter type: (_)? @type name: (_) @name) @field
(enum_case name: (_) @name (#set! enumerator)) @variable
(variable_name (name) @name) @pattern

[(member_access_expression object: (_) @object name: (name) @name) (nullsafe_member_access_expression object: (_) @object name: (name) @name)
 (member_call_expression object: (_) @object name: (name) @name) (nullsafe_member_call_expression object: (_) @object name: (name) @name)
 (scoped_call_expression scope: (_) @object name: (name) @name) (class_constant_access_expression . (_) @object (name) @name .)
 (scoped_property_access_expression scope: (_) @object name: (variable_name (name) @name))
 (qualified_name (name) @name .)] @access
[(function_call_expression function: [(name) (qualified_name)] @callee arguments: (_) @arguments)
 (member_call_expression name: (name) @callee arguments: (_) @arguments)
 (nullsafe_member_call_expression name: (name) @callee arguments: (_) @arguments)
 (scoped_call_expression name: (name) @callee arguments: (_) @arguments)
 (object_creation_expression . [(name) (qualified_name)] @callee (arguments)? @arguments)] @call
(argument name: (_) @name) @key
[(parenthesized_expression (_) @inner) (named_type (_) @inner) (optional_type (_) @inner)] @wrapper
(variable_name (name) @inner) @wrapper
((if_statement condition: (_) @condition) @guard (#match? @condition "_exists|defined"))
