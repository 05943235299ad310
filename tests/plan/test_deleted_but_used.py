"""Whether the fork's own lines refer to a file that upstream deleted."""

from support import clean, lines

USED = {
    "src/imported.ts": ("src/a.ts", "import { a } from './imported';"),
    "src/aliased.ts": ("src/b.ts", "import { a } from '~/aliased';"),
    "src/widgets/index.ts": ("src/c.svelte", "<script>import a from './widgets';</script>"),
    "data/prices.csv": ("d.py", "open('data/prices.csv')"),
    "css/_colors.scss": ("css/e.scss", "@use 'colors';"),
    "src/net.rs": ("src/main.rs", "mod net;"),
    "app/lib/Mail.java": ("app/F.java", "import app.lib.Mail;"),
    "native/hash.c": ("Makefile", "OBJS = native/hash.o"),
    "pkg/tool.py": ("g.py", "from pkg import (\n    tool,\n)"),
}
UNUSED = {
    "src/toasts.ts": ("src/h.ts", "import { a } from './toasts/list';"),
    "old/util.ts": ("src/i.ts", "import { a } from './util';"),
    "app/lib/Spare.java": ("app/J.java", "import app.lib.Stays;"),
    "old/crc.c": ("lib/Makefile", "OBJS = crc.o"),
    "stubs/dom/node.pyi": ("run.py", "from wheel.executable import node"),
    "css/statuses.scss": ("src/l.js", "get(`/api/${id}/statuses`);"),
    "patches/orm.patch": ("src/m.ts", "import { a } from 'orm';"),
    "src/timer.ts": ("src/k.ts", "import { timer } from 'rxjs';"),
}
STAYING = ["src/toasts/list.ts", "src/util.ts", "app/lib/Stays.java", "pkg/__init__.py", "lib/crc.c"]


def test_a_deletion_is_recommended_only_where_nothing_refers_to_the_file(fork):
    gone = USED | UNUSED
    base = {path: lines(path) for path in (*gone, *STAYING)}
    clean(fork, base, dict(gone.values()), dict.fromkeys(gone))
    files = fork.plan().files
    assert {path for path in gone if files[path]["outcome"] == "deleted"} == UNUSED.keys()
