(class_specifier name: (_) @name body: (_) @body) @class
(enum_specifier body: (_) @body) @class
[(class_specifier (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base))
 (struct_specifier (base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base))] @class
(alias_declaration name: (_) @name type: (_) @base (#set! alias)) @class
(lambda_expression) @function
((field_declaration "virtual" default_value: (_) @_value) @variable (#eq? @_value "0") (#set! abstract))
(function_definition (pure_virtual_clause) (#set! abstract)) @function
[(optional_parameter_declaration type: (_) @type declarator: (_) @name) (for_range_loop type: (_) @type declarator: (_) @name)
 (type_parameter_declaration (_) @name)] @variable
[(reference_declarator (_) @name) (qualified_identifier scope: (_) @owner name: (_) @name)] @pattern
(structured_binding_declarator (_) @name (#set! part)) @pattern
(template_parameter_list) @locals

(qualified_identifier scope: (_)? @object name: (_) @name) @access
(new_expression type: (_) @callee arguments: (argument_list)? @arguments) @call
((template_type name: (_) @inner) @wrapper (#not-any-of? @inner "unique_ptr" "shared_ptr"))
(template_function name: (_) @inner) @wrapper
