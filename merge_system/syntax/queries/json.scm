(object (pair key: (_) @name) @element)
(array (string) @listed)
