(abstract_class_declaration name: (_) @name body: (_) @body (#set! abstract)) @class
[(class_declaration (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)]))
 (abstract_class_declaration (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)]))
 (class (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)]))] @class
([(interface_declaration name: (_) @name body: (_) @body) (object_type)] @class (#set! interface) (#set! complete))
(interface_declaration (extends_type_clause type: (_) @base)) @class
(type_alias_declaration name: (_) @name value: (_) @base (#set! alias)) @class
(intersection_type (_) @base (#set! alias)) @class
((object_type (index_signature)) @class (#set! open))
((interface_declaration body: (_ (index_signature))) @class (#set! open))
(enum_declaration name: (_) @name body: (_) @body) @class
([(enum_body name: (_) @name) (enum_body (enum_assignment name: (_) @name))] @variable (#set! enumerator) (#set! listed))

[(function_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
 (method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
 (abstract_method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
 (function_type parameters: (_) @parameters return_type: (_) @type)
 (function_declaration return_type: (_) @type) (method_definition return_type: (_) @type)
 (function_expression return_type: (_) @type) (arrow_function return_type: (_) @type)] @function
((abstract_method_signature) @function (#set! abstract))
(method_signature "?" (#set! optional)) @function
([(method_signature ["get" "set"]) (abstract_method_signature ["get" "set"])] @function (#set! accessor))

[(variable_declarator type: (_) @type) (type_parameter name: (_) @name)
 (public_field_definition name: (_) @name type: (_)? @type value: (_)? @value)
 (property_signature name: (_) @name type: (_)? @type)
 (required_parameter pattern: (_) @name type: (_)? @type) (optional_parameter pattern: (_) @name type: (_)? @type)] @variable
([(property_signature "?") (public_field_definition "?")] @variable (#set! optional))
(public_field_definition "abstract" (#set! abstract)) @variable
[(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type)
 (optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @name type: (_)? @type)] @field

(nested_type_identifier module: (_) @object name: (_) @name) @access
(as_expression (_) (_) @type) @cast
(return_statement (_) @value) @return
[(type_annotation (_) @inner) (parenthesized_type (_) @inner) (non_null_expression (_) @inner)] @wrapper
((union_type . (_) @inner . (literal_type) @_absent .) @wrapper (#any-of? @_absent "null" "undefined"))
((generic_type name: (_) @inner) @wrapper (#not-match? @inner "^(React\\.)?(Promise|Readonly|FC)$"))
((generic_type name: (_) @_type type_arguments: (_ . (_) @inner)) @wrapper (#any-of? @_type "Promise" "Readonly"))
; A component's type is that of a function which takes its props.
((generic_type name: (_) @_type type_arguments: (_ . (_) @parameter)) @function (#any-of? @_type "FC" "React.FC"))
(array_type (_) @element) @collection
((generic_type name: (_) @_type type_arguments: (_ . (_) @element)) @collection (#any-of? @_type "Array" "ReadonlyArray"))
