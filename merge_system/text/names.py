"""What a file's name tells."""


def suffix(path: str) -> str:
    """The extension in lower case, or the whole file name where there is none."""
    return path[max(path.rfind("."), path.rfind("/")) + 1 :].lower()
