(import_declaration [(scoped_identifier) (identifier)] @path (asterisk)? @path (#set! separator ".")) @import
; Static imports of one name overload each other.
(import_declaration "static") @repeats
