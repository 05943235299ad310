(program (function_definition name: (_) @name) @definition)
(program [(variable_assignment name: (_) @name) (declaration_command . (variable_assignment name: (_) @name) .)] @member (#set! repeats))
(case_statement (case_item . (_) @name) @entry (#set! repeats))
