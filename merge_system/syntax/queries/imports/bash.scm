(command name: (_) @_command . argument: (_) @module (#any-of? @_command "source" ".")) @import
