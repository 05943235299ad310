; An element gives its attributes to the component, as one object.
[(jsx_opening_element name: (_) @callee) (jsx_self_closing_element name: (_) @callee)] @literal
((jsx_attribute . (property_identifier) @name) @key (#not-any-of? @name "key" "ref"))
(jsx_expression (spread_element)) @spread
((jsx_opening_element) @literal (#set! children))
