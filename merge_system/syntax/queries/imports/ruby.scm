(call
  !receiver
  method: (_) @_method
  arguments: (argument_list . (string) @module)
  (#eq? @_method "require_relative")) @import
; These search the load path, where a gem may have the file.
(call
  !receiver
  method: (_) @_method
  arguments: (argument_list (string) @module)
  (#any-of? @_method "require" "require_dependency" "autoload" "load")) @import @optional
