(_ (preproc_include) @import)
(_ [(preproc_def name: (_) @name value: (_)? @value) (preproc_function_def name: (_) @name)] @member (#set! repeats))
(_ (function_definition declarator: [
     (function_declarator declarator: (_) @name parameters: (_) @signature)
     (pointer_declarator declarator: (function_declarator declarator: (_) @name parameters: (_) @signature))]) @definition)
(_ (declaration declarator: [
     (function_declarator declarator: (_) @name parameters: (_) @signature)
     (pointer_declarator declarator: (function_declarator declarator: (_) @name parameters: (_) @signature))]) @definition (#set! repeats))
(translation_unit (declaration type: (_) . declarator: (init_declarator declarator: (_) @name value: (_) @value)) @member)
(_ [(struct_specifier "struct" @signature name: (_) @name body: (_)) (enum_specifier "enum" @signature name: (_) @name body: (_))] @definition)
(_ (type_definition declarator: (type_identifier) @name) @definition (#set! repeats))
(field_declaration_list (field_declaration type: (_) . declarator: [
   (field_identifier) @name (pointer_declarator declarator: (_) @name) (array_declarator declarator: (_) @name) (function_declarator) @name]) @member
  (#set! ordered))
(enumerator_list (enumerator name: (_) @name) @entry)
(enumerator_list (enumerator name: (_) @name value: (_) @number) @element)
; A macro above an include may configure it.
(_ (preproc_def name: (_) @name value: (_)? @value) @member . (preproc_include) (#set! repeats) (#set! ordered))

; Names that a scope may have only once.
(_ (function_definition type: (_) declarator: [
     (function_declarator declarator: (identifier) @unique)
     (pointer_declarator declarator: (function_declarator declarator: (identifier) @unique))])
   (#match? @unique "[a-z]") (#not-any-of? @unique "if" "for" "while" "switch") (#set! noun "function"))
(compound_statement (declaration type: (_) declarator: [
   (identifier) @unique (pointer_declarator declarator: (identifier) @unique) (array_declarator declarator: (identifier) @unique)
   (init_declarator declarator: [
     (identifier) @unique (pointer_declarator declarator: (identifier) @unique) (array_declarator declarator: (identifier) @unique)])])
  (#set! noun "variable"))
(compound_statement (case_statement value: (_) @unique) (#set! noun "case label"))
(compound_statement (case_statement "default" @unique) (#set! noun "case label"))
(translation_unit [(enum_specifier body: (enumerator_list (enumerator name: (_) @unique)))
                   (type_definition type: (enum_specifier body: (enumerator_list (enumerator name: (_) @unique))))]
  (#set! noun "enumerator"))
(_ (preproc_def name: (_) @unique) (#set! noun "macro") (#set! may-copy))
(_ (preproc_call directive: (_) @_directive argument: (_) @released) (#eq? @_directive "#undef"))
