[(class_declaration (class_heritage (_) @base)) (class (class_heritage (_) @base))] @class
[(field_definition property: (_) @name value: (_)? @value) (formal_parameters (_) @name)] @variable
