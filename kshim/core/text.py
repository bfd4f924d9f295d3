"""Show text that came from a user or a driver."""


def printable(text: str) -> str:
    """With control codes spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)
