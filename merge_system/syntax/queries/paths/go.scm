((comment) @names (#match? @names "^//go:embed\\s"))
