(type_spec name: (_) @name) @class
(type_spec type: (struct_type (_) @body)) @class
(type_spec type: (interface_type) @body (#set! interface)) @class
(type_spec type: [(slice_type) (array_type) (map_type) (function_type) (channel_type)] @type) @class
((type_spec type: [(type_identifier) (qualified_type) (generic_type)] @base) @class
  (#not-match? @base "^(u?int\\d*|float\\d+|string|byte|bool)$"))
((struct_type (_) @body) @class)
(struct_type (_ (field_declaration !name type: (_) @base))) @class
(type_alias name: (_) @name type: (_) @base (#set! alias)) @class
(type_spec type: (struct_type (_ (field_declaration !name type: (_) @base)))) @class
(type_spec type: (interface_type (type_elem (_) @base))) @class

[(function_declaration name: (_) @name) (method_declaration name: (_) @name) (method_elem name: (_) @name)] @function
[(function_declaration parameters: (_) @parameters result: (_)? @type)
 (method_declaration parameters: (_) @parameters result: (_)? @type)
 (method_elem parameters: (_) @parameters result: (_)? @type)
 (func_literal parameters: (_) @parameters result: (_)? @type)
 (function_type parameters: (_) @parameters result: (_)? @type)] @function
[(function_declaration body: (_) @body) (method_declaration body: (_) @body)] @function
(method_declaration receiver: (_ (parameter_declaration type: (_) @owner))) @function

(field_declaration name: (_) @name type: (_) @type) @variable
[(parameter_declaration name: (_) @name) (parameter_declaration type: (_) @type)] @variable
(variadic_parameter_declaration name: (_) @name) @variable
(type_parameter_declaration name: (_) @name) @variable
[(var_spec name: (identifier) @name) (const_spec name: (identifier) @name)] @variable
[(var_spec type: (_) @type) (const_spec type: (_) @type)] @variable
[(var_spec value: (_ (_) @value)) (const_spec value: (_ (_) @value))] @variable
((var_spec) @variable (#set! block) (#set! must_use))
(short_var_declaration left: (_ (_) @name) (#set! block) (#set! must_use)) @variable
(short_var_declaration right: (_ (_) @value)) @variable
(range_clause left: (_ (_) @name) ":=" right: (_) @value (#set! block) (#set! each) (#set! must_use)) @variable
(receive_statement left: (_ (_) @name) ":=" (#set! block)) @variable
(type_switch_statement alias: (_ (_) @name) (#set! narrowed)) @variable
(type_case type: (_) @type) @scope
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (default_case) (communication_case)] @scope

[(selector_expression operand: (_) @object field: (_) @name) (qualified_type package: (_) @object name: (_) @name)] @access
(call_expression function: (_) @callee arguments: (_) @arguments) @call
((call_expression function: (_) @_callee arguments: (_ . (_) @type)) @cast (#eq? @_callee "make"))
((call_expression function: (_) @_callee arguments: (_ . (_) @type)) @cast (#eq? @_callee "new") (#set! pointer))
[(type_assertion_expression type: (_) @type) (type_conversion_expression type: (_) @type)] @cast
(composite_literal type: (_) @type body: (_) @body) @literal
(literal_element (literal_value) @body) @literal
(keyed_element key: (_ (_) @name) value: (_) @value) @key
(assignment_statement left: (_ (_) @name)) @assignment
(assignment_statement right: (_ (_) @value)) @assignment
((return_statement (expression_list (_) @value)) @return (#not-match? @value "^/[/*]"))
(binary_expression left: (_) @value operator: ["==" "!=" "<" ">" "<=" ">=" "+" "-" "*" "/" "%"] right: (_) @value) @operation
(index_expression operand: (_) @object) @index

[(parenthesized_expression (_) @inner) (parenthesized_type (_) @inner) (generic_type type: (_) @inner)] @wrapper
(literal_element [(identifier) (selector_expression) (call_expression) (unary_expression) (composite_literal)] @inner) @wrapper
[(pointer_type (_) @inner) (unary_expression operator: "&" operand: (_) @inner)] @wrapper
([(pointer_type) (unary_expression operator: "&")] @wrapper (#set! pointer))
(unary_expression operator: "*" operand: (_) @inner (#set! dereference)) @wrapper
[(slice_type element: (_) @element) (array_type element: (_) @element)] @collection
(map_type value: (_) @element (#set! keyed)) @collection
((type_identifier) @builtin (#eq? @builtin "error") (#set! interface))
([(type_identifier) (identifier)] @builtin (#match? @builtin "^(u?int(8|16|32|64)?|float(32|64)|string|byte|bool)$"))
