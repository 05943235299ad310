(source_file (import_declaration) @import)
(_ [(class_declaration declaration_kind: _ @signature name: (_) @name) (protocol_declaration name: (_) @name)] @definition (#set! repeats))
(_ [(function_declaration "func" . name: (_) @name) (protocol_function_declaration "func" . name: (_) @name)] @definition (#set! repeats))
(source_file (property_declaration name: (pattern) @name) @member)
(class_body (property_declaration name: (pattern) @name) @member)
(enum_class_body (enum_entry "case" . name: (_) @name) @entry)
(enum_class_body (enum_entry "case" . name: (_) @name raw_value: (_) @number) @member)
; A struct's initialiser takes its properties in order.
(_ declaration_kind: "struct" body: (class_body (property_declaration name: (pattern) @name) @member) (#set! ordered))

; Names that a scope may have only once.
(source_file (class_declaration declaration_kind: ["class" "struct" "enum" "actor"] name: (_) @unique) @_item
  (#not-match? @_item "^[^{]*(private|fileprivate)\\s") (#set! noun "type") (#set! shared))
(switch_statement (switch_entry (switch_pattern) @unique) (#set! noun "case label"))
(switch_statement (switch_entry (switch_pattern) @unique . (where_keyword)) (#set! noun "case label") (#set! repeats))
(enum_class_body (enum_entry name: (_) @unique))
