(STag (Attribute (Name) @name) @member)
(EmptyElemTag (Attribute (Name) @name) @member)
; Elements with a naming attribute are the entries of a table, such as string resources or package references.
(content (element [(STag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))
                   (EmptyElemTag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))]) @member
  (#match? @_attribute "^(name|key|Include|android:name)$") (#set! repeats) (#set! ordered))
; Only some tables are known to have no order. In others, such as rules or a schema's sequence, it may matter.
(content (element [(STag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))
                   (EmptyElemTag (Name) @signature . (Attribute (Name) @_attribute (AttValue) @name))]) @member
  (#match? @_attribute "^(name|key|Include|android:name)$")
  (#match? @signature "^(string|string-array|plurals|color|dimen|bool|integer|style|item|attr|data|entry|bean|property|activity|service|receiver|provider|meta-data|uses-.*|.*Reference|PackageVersion|Compile)$")
  (#set! repeats))
(content (element (STag (Name) @signature) (content (element (STag (Name) @_field) (content) @name))) @member
  (#eq? @signature "dependency") (#eq? @_field "artifactId") (#set! repeats))
