(_ (using_directive) @import)
(_ [(class_declaration name: (_) @name) (struct_declaration name: (_) @name) (interface_declaration name: (_) @name)
    (record_declaration name: (_) @name) (enum_declaration name: (_) @name) (namespace_declaration name: (_) @name)] @definition (#set! repeats))
(declaration_list [
   (method_declaration (explicit_interface_specifier)? @signature name: (_) @name (type_parameter_list)? @signature parameters: (_) @signature)
   (constructor_declaration name: (_) @name parameters: (_) @signature)
   (property_declaration (explicit_interface_specifier)? @signature name: (_) @name)] @definition)
(declaration_list (field_declaration (variable_declaration type: (_) . (variable_declarator name: (_) @name (integer_literal)? @value))) @member)
(_ (attribute_list) @member)
(argument_list (argument name: (_) @name) @element)
(initializer_expression (assignment_expression left: (_) @name) @element)
(enum_member_declaration_list (enum_member_declaration name: (_) @name) @entry)
(enum_member_declaration_list (enum_member_declaration name: (_) @name value: (_) @number) @element)
(_ "struct" body: (declaration_list
  (field_declaration (variable_declaration type: (_) . (variable_declarator name: (_) @name (integer_literal)? @value))) @member)
  (#set! ordered))

; Names that a scope may have only once.
(block (local_declaration_statement (variable_declaration (variable_declarator name: (_) @unique))) (#set! noun "variable"))
(switch_body (switch_section [(constant_pattern) (or_pattern) "default"] @unique) (#set! noun "case label") (#set! unwrap "or_pattern"))
(switch_expression (switch_expression_arm . [(constant_pattern) (or_pattern)] @unique) (#set! noun "case label") (#set! unwrap "or_pattern"))
(switch_body (switch_section [(constant_pattern) (or_pattern)] @unique . (when_clause)) (#set! noun "case label") (#set! repeats))
(switch_expression (switch_expression_arm . [(constant_pattern) (or_pattern)] @unique . (when_clause)) (#set! noun "case label") (#set! repeats))
; The parts of a partial class have one scope. A partial member is declared in one part and defined in another.
(_ (_ (modifier) @_partial name: (_) @signature (type_parameter_list)? @signature body: (declaration_list [
     (method_declaration (explicit_interface_specifier)? @signature name: (_) @unique (type_parameter_list)? @signature parameters: (_) @signature)
     (property_declaration (explicit_interface_specifier)? @signature name: (_) @unique)
     (field_declaration (variable_declaration (variable_declarator name: (_) @unique)))] @_member))
  (#eq? @_partial "partial") (#not-match? @_member "\\bpartial\\s") (#set! shared))
