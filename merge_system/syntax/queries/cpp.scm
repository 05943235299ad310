(_ [(using_declaration) (alias_declaration)] @import)
(_ (class_specifier "class" @signature name: (_) @name body: (_)) @definition)
(_ (namespace_definition name: (_) @name) @definition (#set! repeats))
(_ (function_definition declarator: (function_declarator declarator: (_) @name parameters: (_) @signature (type_qualifier) @signature)) @definition)
(_ (template_declaration parameters: (_) @signature (function_definition declarator: (function_declarator declarator: (_) @name parameters: (_) @signature))) @definition (#set! repeats))
; A method takes no room in its class, unless it is virtual.
(field_declaration_list (field_declaration type: (_) . declarator: [
   (function_declarator declarator: [(field_identifier) (operator_name)]) @name (pointer_declarator declarator: (function_declarator) @name)]) @member
  (#not-match? @member "^virtual"))

; Unlike C, it has overloads, and enums that are scopes.
(_ (function_definition type: (_) declarator: [
     (function_declarator declarator: (identifier) @unique)
     (pointer_declarator declarator: (function_declarator declarator: (identifier) @unique))])
   (#set! noun "function") (#set! repeats))
(translation_unit (enum_specifier ["class" "struct"] body: (enumerator_list (enumerator name: (_) @unique)))
  (#set! noun "enumerator") (#set! repeats))
