(stylesheet (import_statement) @import (#set! ordered))
(_ (rule_set (selectors) @name) @member (#set! repeats))
(block (declaration (property_name) @name) @member (#set! repeats))
(selectors (_) @element)
