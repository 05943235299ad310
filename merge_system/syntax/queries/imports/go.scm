(import_spec !name path: (_) @whole) @import
(import_spec name: [(package_identifier) (blank_identifier)] @alias path: (_) @whole) @import
(import_spec name: (dot) @name path: (_) @module (#set! name "*")) @import
