(start_tag (attribute (attribute_name) @name) @member)
(self_closing_tag (attribute (attribute_name) @name) @member)
(document [(script_element (start_tag) @name) (style_element (start_tag) @name) (element (start_tag) @name)] @entry (#set! repeats))
