(source_file (mod_item name: (_) @path !body) (#set! forms "{module}/{path}.rs {module}/{path}/mod.rs {path}.rs {path}/mod.rs"))
; `#[path]` names the module's file itself.
(source_file
  (attribute_item) @_attribute
  .
  (mod_item name: (_) @optional !body)
  (#match? @_attribute "\\bpath\\s*="))
(source_file (attribute_item (attribute (identifier) @_name value: (string_literal (string_content) @path)) (#eq? @_name "path")))

(macro_invocation
  macro: (_) @_macro
  (token_tree . (string_literal (string_content) @path))
  (#match? @_macro "(^|::)include(_str|_bytes)?$"))
; The same within another macro's input, which is bare tokens.
(token_tree
  (identifier) @_macro
  .
  (token_tree . (string_literal (string_content) @path))
  (#any-of? @_macro "include" "include_str" "include_bytes"))
