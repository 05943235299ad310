"""`merge doctor` on `merge=` attributes."""

from support import clean


def test_only_drivers_that_git_does_not_know_are_named(fork):
    top = "[attr]made merge=macro\n*.py made\n*.md merge=union\n*.c merge=known\n# *.h merge=comment\n*.png binary\n"
    clean(fork, {".gitattributes": top, "po/.gitattributes": "*.po merge=nested\n", "po/de.po": "", "a.png": ""})
    fork.write({".git/info/attributes": "*.lock merge=ours\n"})
    fork.git("config", "merge.known.driver", "true")
    checks = {check["name"]: check for check in fork.json("doctor").report["checks"]}
    assert [name for name in checks if name.startswith("driver")] == ["driver macro", "driver nested", "driver ours"]
    assert checks["driver nested"]["status"] == "warning" and "po/de.po" in checks["driver nested"]["message"]
