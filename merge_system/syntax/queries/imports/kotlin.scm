; Imported functions of one name overload each other.
(import) @import @repeats
(import (qualified_identifier) @path "*"? @path (identifier)? @alias (#set! separator "."))
