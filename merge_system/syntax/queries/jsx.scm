(jsx_opening_element (jsx_attribute . (_) @name) @member)
(jsx_self_closing_element (jsx_attribute . (_) @name) @member)
