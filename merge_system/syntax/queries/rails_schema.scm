; Tables, their columns and indexes, and the constraints below them, each known by its name.
(_ (call !receiver method: (_) @signature arguments: (argument_list . (string) @name)) @member
   (#match? @signature "^(create_(table|enum|schema)|enable_extension)$") (#set! repeats))
(_ (call receiver: (identifier) @signature arguments: (argument_list . (string) @name)) @member (#set! repeats))
(_ (call receiver: (identifier) method: (_) @signature arguments: (argument_list . (array) @name)) @member (#set! repeats))
(_ (call receiver: (identifier) method: (_) @signature
         arguments: (argument_list (pair key: (_) @_key value: (string) @name))) @member
   (#eq? @_key "name") (#set! repeats))
(_ (call !receiver method: (_) @_method arguments: (argument_list . (string) @name . (string) @signature)) @member
   (#eq? @_method "add_foreign_key") (#set! repeats))
(_ (call !receiver method: (_) @_method
         arguments: (argument_list . (string) @name (pair key: (_) @_key value: (string) @signature))) @member
   (#eq? @_method "add_foreign_key") (#eq? @_key "column") (#set! repeats))
; The order of an index's columns has a meaning.
(array (string) @name @entry (#set! repeats))
