(use_declaration) @import
(scoped_use_list path: (_) @module) @group

(use_declaration argument: [(identifier) (scoped_identifier) (use_wildcard)] @path (#set! separator "::"))
(use_list [(identifier) (scoped_identifier) (use_wildcard) (super)] @path (#set! separator "::"))
(use_as_clause path: [(identifier) (scoped_identifier) (crate) (super)] @path alias: (_) @alias (#set! separator "::"))
; In a list, `self` is the path before the list.
(use_list (self) @path (#set! path "") (#set! separator "::"))
(use_as_clause path: (self) @path alias: (_) @alias (#set! path "") (#set! separator "::"))

; Any other `use` belongs to a function or an inner module.
(source_file (use_declaration (visibility_modifier)) @shared)
(source_file (use_declaration) @inherited)

; The grammar leaves a macro's input as bare tokens.
(token_tree "use") @code
