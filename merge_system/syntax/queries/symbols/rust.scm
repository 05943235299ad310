[(struct_item name: (_) @name) (union_item name: (_) @name) (enum_item name: (_) @name body: (_) @body)] @class
(struct_item body: (field_declaration_list) @body (#set! complete)) @class
(enum_variant name: (_) @name body: (field_declaration_list) @body (#set! complete) (#set! enumerator)) @class
(trait_item name: (_) @name body: (_) @body (#set! interface)) @class
(trait_item bounds: (_ (_) @base)) @class
(impl_item type: (_) @name body: (_) @body (#set! extension)) @class
(impl_item trait: (_) @base) @class
(type_item name: (_) @name type: (_) @base (#set! alias)) @class

[(function_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body)
 (function_signature_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
 (closure_expression parameters: (_) @parameters)] @function

[(const_item name: (_) @name type: (_) @type) (static_item name: (_) @name type: (_) @type)
 (field_declaration name: (_) @name type: (_) @type) (parameter pattern: (_) @name type: (_) @type)
 (mod_item name: (_) @name) (macro_definition name: (_) @name) (associated_type name: (_) @name)
 (closure_parameters (_) @name) (type_parameter name: (_) @name)] @variable
(const_item value: (_) @value) @variable
((mod_item) @variable (#set! namespace))
(enum_variant name: (_) @name (#set! enumerator)) @variable
(let_declaration pattern: (_) @name type: (_)? @type value: (_)? @value (#set! block)) @variable
(for_expression pattern: (_) @name value: (_) @value (#set! each)) @variable
[(let_condition pattern: (_) @name) (match_pattern . (_) @name)] @variable
(block) @scope
[(mut_pattern (_) @name) (ref_pattern (_) @name) (reference_pattern (_) @name)] @pattern
([(tuple_pattern (_) @name) (slice_pattern (_) @name) (or_pattern (_) @name) (captured_pattern (_) @name)
  (tuple_struct_pattern type: (_) (_) @name) (struct_pattern type: (_) (_) @name)
  (field_pattern name: (shorthand_field_identifier) @name) (field_pattern pattern: (_) @name)] @pattern (#set! part))
((attribute_item) @note (#match? @note "^#\\[cfg\\(") (#set! optional))

[(field_expression value: (_) @object field: (_) @name) (scoped_identifier path: (_) @object name: (_) @name)
 (scoped_type_identifier path: (_) @object name: (_) @name)] @access
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(type_cast_expression type: (_) @type) @cast
[(struct_expression name: (_) @type body: (_) @body) (struct_pattern type: (_) @type)] @literal
[(field_initializer field: (_) @name value: (_) @value) (field_pattern name: (_) @name)] @key
(shorthand_field_initializer (identifier) @name (#set! shorthand)) @key
[(base_field_initializer) (remaining_field_pattern)] @spread
(match_expression body: (_ (match_arm pattern: (_) @label))) @match
((match_expression body: (_ (match_arm pattern: (_) @_pattern))) @match (#match? @_pattern "^[_a-z]\\w*$") (#set! open))
(token_tree) @tokens
[(try_expression (_) @object) (index_expression . (_) @object)] @index
((call_expression function: (field_expression value: (_) @object field: (_) @_method)) @index
  (#any-of? @_method "unwrap" "expect"))

[(parenthesized_expression (_) @inner) (await_expression (_) @inner) (reference_expression value: (_) @inner)
 (reference_type type: (_) @inner) (dynamic_type trait: (_) @inner) (abstract_type trait: (_) @inner)
 (generic_function function: (_) @inner)] @wrapper
((call_expression function: (field_expression value: (_) @inner field: (_) @_method)) @wrapper (#eq? @_method "clone"))
((generic_type type: (_) @inner) @wrapper (#not-match? @inner "(^|:)(Arc|Rc|Box)$"))
((generic_type type: (_) @_type type_arguments: (_ . (_) @inner)) @wrapper (#match? @_type "(^|:)(Arc|Rc|Box)$"))
((generic_type type: (_) @_type type_arguments: (_ . (_) @element)) @collection (#match? @_type "(^|:)(Vec|Option|Result)$"))
