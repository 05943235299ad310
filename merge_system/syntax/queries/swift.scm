(source_file (import_declaration) @import)
(_ [(class_declaration declaration_kind: _ @signature name: (_) @name) (protocol_declaration name: (_) @name)] @definition (#set! repeats))
(_ [(function_declaration "func" . name: (_) @name) (protocol_function_declaration "func" . name: (_) @name)] @definition (#set! repeats))
(source_file (property_declaration name: (pattern) @name) @member)
(class_body (property_declaration name: (pattern) @name) @member)
(enum_class_body (enum_entry "case" . name: (_) @name) @entry)
(enum_class_body (enum_entry "case" . name: (_) @name raw_value: (_) @number) @member)
; A struct's initialiser takes its properties in order.
(_ declaration_kind: "struct" body: (class_body (property_declaration name: (pattern) @name) @member) (#set! ordered))
