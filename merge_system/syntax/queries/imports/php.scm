(namespace_use_declaration (namespace_name)? @module) @import
(namespace_use_clause . [(name) (qualified_name)] @path alias: (_)? @alias (#set! separator "\\"))
