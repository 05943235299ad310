"""Words that are part of some supported language, or built into it, and so are nobody's names."""

KEYWORDS = frozenset(
    b"and any as assert async await bool boolean break case catch class const continue def default defer del do elif "
    b"else end enum err error except export extends false False final finally float fn for from fun func function if "
    b"impl implements import in include instanceof int interface is lambda len let match mut new nil None not null or "
    b"override pass private protected pub public raise range return self Some static str string String struct super "
    b"switch this throw throws true True try type typeof undefined use val var void when while with yield".split()
)
