[(class_declaration name: (_) @name body: (_) @body) (enum_declaration name: (_) @name body: (_) @body)
 (record_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (annotation_type_declaration name: (_) @name body: (_) @body)
 (object_creation_expression type: (_) @base (class_body) @body)] @class
(interface_declaration name: (_) @name body: (_) @body (#set! interface)) @class
((record_declaration) @class (#set! accessors))
(class_declaration (modifiers "abstract") (#set! abstract)) @class
[(class_declaration superclass: (_ (_) @base)) (class_declaration interfaces: (_ (type_list (_) @base)))
 (enum_declaration interfaces: (_ (type_list (_) @base))) (record_declaration interfaces: (_ (type_list (_) @base)))
 (interface_declaration (extends_interfaces (type_list (_) @base)))] @class

[(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (lambda_expression) (static_initializer) (compact_constructor_declaration)] @function
(method_declaration (modifiers "abstract") (#set! abstract)) @function

[(field_declaration type: (_) @type declarator: (_) @name) (constant_declaration type: (_) @type declarator: (_) @name)
 (local_variable_declaration declarator: (_) @name) (spread_parameter (variable_declarator) @name)
 (formal_parameter type: (_) @type name: (_) @name) (catch_formal_parameter name: (_) @name)
 (resource name: (_) @name value: (_) @value) (instanceof_expression right: (_) @type name: (_) @name)
 (type_pattern . (_) @type (identifier) @name) (record_pattern_component . (_) @type (identifier) @name)
 (lambda_expression parameters: (identifier) @name) (inferred_parameters (_) @name)] @variable
((local_variable_declaration type: (_) @type) @variable (#not-eq? @type "var") (#set! block))
(enhanced_for_statement name: (_) @name value: (_) @value (#set! each)) @variable
((enhanced_for_statement type: (_) @type) @variable (#not-eq? @type "var"))
(enum_constant name: (_) @name (#set! enumerator)) @variable
(variable_declarator name: (_) @name value: (_)? @value) @pattern
[(block) (for_statement) (switch_block)] @scope

[(field_access object: (_) @object field: (_) @name) (method_invocation object: (_) @object name: (_) @name)
 (scoped_type_identifier . (_) @object (type_identifier) @name .) (method_reference . (_) @object (identifier) @name .)] @access
[(method_invocation name: (_) @callee arguments: (_) @arguments)
 (object_creation_expression type: (_) @callee arguments: (_) @arguments)] @call
(cast_expression type: (_) @type) @cast
(element_value_pair key: (_) @name) @key
(switch_expression condition: (_) @object body: (_ (_ (switch_label (identifier) @name)))) @match
(array_access array: (_) @object) @index
[(parenthesized_expression (_) @inner) (generic_type . (_) @inner)] @wrapper
(array_type element: (_) @element) @collection
