(class_body (field_definition "static"? @signature property: (_) @name) @member)
