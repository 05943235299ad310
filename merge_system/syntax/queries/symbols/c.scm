[(struct_specifier name: (_) @name body: (_) @body) (union_specifier name: (_) @name body: (_) @body)
 (struct_specifier body: (_) @body) (union_specifier body: (_) @body) (enum_specifier name: (_) @name body: (_))] @class
((enum_specifier body: (_) @body) @class (#not-match? @class "^enum\\s+(class|struct)\\b") (#set! transparent))
(type_definition type: (_) @base declarator: (_) @name (#set! alias)) @class

[(function_definition type: (_)? @type declarator: (_) @name body: (_) @body)
 (preproc_function_def name: (_) @name parameters: (_) @parameters)] @function

[(declaration type: (_)? @type declarator: (_) @name) (field_declaration type: (_)? @type declarator: (_) @name)
 (parameter_declaration type: (_) @type declarator: (_) @name) (preproc_def name: (_) @name)] @variable
(enumerator name: (_) @name (#set! enumerator)) @variable
[(init_declarator declarator: (_) @name value: (_) @value) (pointer_declarator declarator: (_) @name)
 (parenthesized_declarator (_) @name) (function_declarator declarator: (_) @name parameters: (_) @parameters)] @pattern
(array_declarator declarator: (_) @name (#set! part)) @pattern
(parameter_list) @locals

(field_expression argument: (_) @object field: (_) @name) @access
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(cast_expression type: (_) @type) @cast
(initializer_list) @literal
(initializer_pair . designator: (field_designator (_) @name) value: (_) @value) @key
[(parenthesized_expression (_) @inner) (pointer_expression argument: (_) @inner) (type_descriptor type: (_) @inner)
 (struct_specifier name: (_) @inner !body) (union_specifier name: (_) @inner !body) (enum_specifier name: (_) @inner !body)] @wrapper
[(preproc_ifdef name: (_) @condition) (preproc_if condition: (_) @condition)] @guard
