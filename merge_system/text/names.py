"""What a file's name tells."""


def suffix(path: str) -> str:
    """The extension in lower case, or the whole file name where there is none."""
    return path[max(path.rfind("."), path.rfind("/")) + 1 :].lower()


def folders(path: str) -> list[str]:
    """The folders around a path, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]
