[(class_declaration name: (_) @name) (struct_declaration name: (_) @name) (record_declaration name: (_) @name)
 (enum_declaration name: (_) @name body: (_) @body) (class_declaration body: (_) @body) (struct_declaration body: (_) @body)
 (record_declaration body: (_) @body)
 (record_declaration (parameter_list) @parameters) (class_declaration (parameter_list) @parameters)] @class
(interface_declaration name: (_) @name body: (_) @body (#set! interface)) @class
((class_declaration (modifier) @_modifier) @class (#eq? @_modifier "abstract") (#set! abstract))
[(class_declaration (base_list (_) @base)) (struct_declaration (base_list (_) @base))
 (record_declaration (base_list (_) @base)) (interface_declaration (base_list (_) @base))] @class

[(method_declaration returns: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (constructor_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (local_function_statement name: (_) @name) (lambda_expression) (anonymous_method_expression) (accessor_declaration)] @function
((method_declaration (modifier) @_modifier) @function (#eq? @_modifier "abstract") (#set! abstract))

[(variable_declaration (variable_declarator) @name) (property_declaration type: (_) @type name: (_) @name)
 (parameter type: (_)? @type name: (_) @name) (parameter_list name: (_) @name) (event_declaration name: (_) @name)
 (lambda_expression parameters: (implicit_parameter) @name) (foreach_statement left: (_) @name)
 (catch_declaration name: (_) @name) (declaration_expression name: (_) @name)
 (declaration_pattern type: (_) @type name: (_) @name) (type_parameter name: (_) @name)] @variable
((variable_declaration type: (_) @type) @variable (#not-eq? @type "var"))
((property_declaration (modifier) @_modifier) @variable (#eq? @_modifier "required") (#set! required))
((property_declaration (modifier) @_modifier) @variable (#eq? @_modifier "abstract") (#set! abstract))
(property_declaration [(arrow_expression_clause) @body (accessor_list (_ body: (_) @body))]) @variable
(enum_member_declaration name: (_) @name (#set! enumerator)) @variable
[(variable_declarator name: (_) @name) (variable_declarator "=" . (_) @value)] @pattern

[(member_access_expression expression: _ @object name: (_) @name) (member_binding_expression name: (_) @name)
 (qualified_name qualifier: (_) @object name: (_) @name)] @access
[(invocation_expression function: (_) @callee arguments: (_) @arguments)
 (object_creation_expression type: (_) @callee arguments: (_)? @arguments)] @call
(object_creation_expression type: (_) @type initializer: (_) @body) @literal
(assignment_expression left: (identifier) @name (#set! shorthand)) @key
(argument name: (_) @name) @key
(cast_expression type: (_) @type) @cast
[(parenthesized_expression (_) @inner) (await_expression (_) @inner) (nullable_type type: (_) @inner)
 (generic_name . (_) @inner)] @wrapper
