"""Names that are gone while a question is open. The other cases are in `fixtures/scanners/reverse_impact`."""

STRINGS = "res/values/strings.xml"
RETRY = '<string name="retry">Retry</string>\n'


def strings(title, rest):
    return f'<resources>\n<string name="title">{title}</string>\n<string name="b">b</string>\n{rest}</resources>\n'


def test_a_name_is_not_gone_while_its_file_waits_for_an_answer(fork):
    own = {STRINGS: strings("Ours", RETRY), "X.kt": "val a = R.string.retry\n"}
    fork.build({STRINGS: strings("Old", RETRY)}, own, {STRINGS: strings("Theirs", "")})
    result = fork.plan()
    assert result.status == 1
    assert result.report["findings"] == []
