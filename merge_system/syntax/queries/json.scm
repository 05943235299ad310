(object (pair key: (_) @name) @element)
(array (string) @listed)

; Names that a scope may have only once.
(object (pair key: (_) @_section value: (object (pair key: (_) @unique)))
  (#any-of? @_section "\"dependencies\"" "\"devDependencies\"") (#set! noun "dependency") (#set! may-copy))
