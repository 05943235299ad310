(STag (Attribute (Name) @name) @member)
(EmptyElemTag (Attribute (Name) @name) @member)
; Elements with a naming attribute are the entries of a table, such as string resources or package references.
(content (element [(STag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))
                   (EmptyElemTag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))]) @member
  (#match? @_attribute "^(name|key|Include|android:name)$") (#set! repeats))
(content (element (STag (Name) @signature) (content (element (STag (Name) @_field) (content) @name))) @member
  (#eq? @signature "dependency") (#eq? @_field "artifactId") (#set! repeats))
