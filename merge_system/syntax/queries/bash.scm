(program (function_definition name: (_) @name) @definition)
(program [(variable_assignment name: (_) @name) (declaration_command . (variable_assignment name: (_) @name) .)] @member (#set! repeats))
(case_statement (case_item . (_) @name) @entry (#set! repeats))

; Names that a scope may have only once.
(case_statement (case_item value: (_) @unique) (#set! noun "case label"))
; After `;;&`, the later patterns are tried too.
(case_statement (case_item value: (_) @unique ";;&") (#set! noun "case label") (#set! repeats))
