(preproc_include path: (string_literal) @module @import)
; The system may have a header of this name.
(preproc_include path: (system_lib_string) @module @import @optional)
