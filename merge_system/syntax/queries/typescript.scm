(class_body (public_field_definition "static"? @signature name: (_) @name) @member)
(_ [(type_alias_declaration name: (_) @name) (abstract_class_declaration name: (_) @name)] @definition)
; Interfaces, enums, namespaces and overloads may share a name, so they are told apart by kind or signature.
(_ [(interface_declaration name: (_) @name) (enum_declaration name: (_) @name)] @definition (#set! repeats))
(program (export_statement declaration: [(interface_declaration name: (_) @name) (function_signature name: (_) @name) (internal_module name: (_) @name)]) @definition (#set! repeats))
(program (export_statement declaration: (type_alias_declaration "type" @signature name: (_) @name)) @definition)
(interface_body [(property_signature name: (_) @name) (method_signature name: (_) @name type_parameters: (_)? @signature parameters: (_) @signature)] @member)
(object_type [(property_signature name: (_) @name) (method_signature name: (_) @name type_parameters: (_)? @signature parameters: (_) @signature)] @member)
(enum_body (property_identifier) @name @entry)
(enum_body (enum_assignment name: (_) @name value: (_) @number) @element)

; Names that a scope may have only once.
(formal_parameters (_ pattern: (identifier) @unique) (#set! noun "parameter"))
; Overloads and interfaces merge with the default export.
(program (export_statement "default" @unique [(function_signature) (interface_declaration)]) (#set! noun "export") (#set! repeats))
