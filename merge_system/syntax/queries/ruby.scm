(_ [(method name: (_) @name) (singleton_method object: (_) @signature name: (_) @name)] @definition)
(_ [(class name: (_) @name) (module name: (_) @name)] @definition (#set! repeats))
(_ (assignment left: (constant) @name right: (_) @value) @member)
(_ (call !receiver method: (_) @_method) @import (#any-of? @_method "require" "require_relative"))
; Declarations whose first argument names what they declare.
(_ (call !receiver method: (_) @signature arguments: (argument_list . [(string) (simple_symbol)] @name)) @member
   (#any-of? @signature "gem" "attr_reader" "attr_writer" "attr_accessor" "scope" "has_many" "has_one" "belongs_to" "let" "it" "describe" "context")
   (#set! repeats))
(hash (pair key: (_) @name value: (_)? @value) @element)
(argument_list (pair key: (_) @name value: (_)? @value) @element)
(method_parameters (keyword_parameter name: (_) @name) @element)
(array [(string) (simple_symbol)] @listed)
(string_array (_) @listed)
(symbol_array (_) @listed)

; Names that a scope may have only once.
(case (when (pattern) @unique) (#set! noun "case label"))
(program (call method: (_) @_gem arguments: (argument_list . (string) @unique))
  (#eq? @_gem "gem") (#set! noun "gem") (#set! may-copy))
(program (call method: (_) @_group block: (do_block body: (_ (call method: (_) @_gem arguments: (argument_list . (string) @unique)))))
  (#eq? @_group "group") (#eq? @_gem "gem") (#set! noun "gem") (#set! may-copy))
(_ (assignment left: (constant) @assigned right: (_) @new_value))
