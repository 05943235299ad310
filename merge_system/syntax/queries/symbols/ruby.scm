[(class name: (_) @name body: (_)? @body) (module name: (_) @name body: (_)? @body) (class superclass: (_ (_) @base))] @class
([(class body: (_ (call method: (_) @_method arguments: (_ [(constant) (scope_resolution)] @base))))
  (module body: (_ (call method: (_) @_method arguments: (_ [(constant) (scope_resolution)] @base))))] @class
  (#any-of? @_method "include" "extend" "prepend"))
(scope_resolution scope: (_) name: (_) @name) @pattern

[(method name: (_) @name parameters: (_)? @parameters body: (_)? @body)
 (singleton_method name: (_) @name parameters: (_)? @parameters body: (_)? @body) (lambda)] @function

[(assignment left: [(identifier) (constant) (left_assignment_list)] @name right: (_) @value)
 (method_parameters (identifier) @name) (lambda_parameters (identifier) @name) (block_parameters (_) @name)
 (optional_parameter name: (_) @name) (keyword_parameter name: (_) @name) (splat_parameter name: (_) @name)
 (hash_splat_parameter name: (_) @name) (block_parameter name: (_) @name) (exception_variable (_) @name)
 (operator_assignment left: (identifier) @name) (for pattern: (_) @name)] @variable
([(left_assignment_list (_) @name) (destructured_parameter (_) @name) (rest_assignment (_) @name)] @pattern (#set! part))
[(block) (do_block)] @locals

[(call receiver: (_) @object method: (_) @name) (scope_resolution scope: (_) @object name: (_) @name)] @access
((call method: (_) @callee arguments: (_)? @arguments) @call (#not-eq? @callee "new"))
((call receiver: (_) @callee method: (_) @_method arguments: (_)? @arguments) @call (#eq? @_method "new"))
(scope_resolution !scope name: (_) @inner) @wrapper
([(if condition: (_) @condition) (if_modifier condition: (_) @condition)] @guard (#match? @condition "defined|respond_to"))
