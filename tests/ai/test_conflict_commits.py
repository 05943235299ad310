"""Which commits are found behind each conflict."""

from support import lines

from merge_system.ai.conflict_commits import conflict_commits
from merge_system.commands.session import Session
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet


def test_each_conflict_has_the_commits_that_wrote_or_removed_its_lines(fork):
    theirs = lines("app", 40, l5="app_5 = 'theirs'", l20="app_20 = 'theirs'", l30="app_30 = 'theirs'")
    fork.build({"app.py": lines("app", 40)}, {}, {"app.py": theirs})
    text = lines("app", 40, l5="app_5 = 'ours'")
    fork.commit({"app.py": text}, "Set five")
    fork.git("checkout", "-q", "-b", "topic")
    fork.commit({"app.py": text.replace("app_30 = 30", "app_30 = 'topic'")}, "Set thirty")
    fork.git("checkout", "-q", "main")
    fork.commit({"app.py": text.replace("app_20 = 20\n", "")}, "Drop twenty")
    fork.git("merge", "-q", "topic")
    fork.commit({"app.py": None, "main.py": fork.read("app.py")}, "Rename")
    fork.commit({"main.py": "first = 1\nsecond = 2\n" + fork.read("main.py")}, "Add elsewhere")
    fork.commit({"main.py": fork.read("main.py").replace("'", '"')}, "Run prettier")

    plan = Session(open_repo(fork.path), None, quiet).plan("upstream", None)
    question = plan.questions["main.py"]

    def subjects(side):
        found = conflict_commits(plan.survey, question.file.change, question.draft, side)
        return [[commit.subject for commit in commits] for commits in found]

    assert subjects("fork") == [["Set five"], ["Drop twenty"], ["Set thirty"]]
    assert subjects("upstream") == [["Upstream work"]] * 3
