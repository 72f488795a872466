"""The catalogue and the source agree, and no sentence for users is written inline."""

import ast
import pickle
import re
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import rfcli
from rfcli.errors import InputError
from rfcli.render.terminal import _as_options
from rfcli.words import Words, _entries, joined, message

PACKAGE = Path(rfcli.__file__).parent
LOOKUPS = {"say", "words", "message", "joined", "InputError.of", "self"}
SPEAKERS = {"InputError", "note", "warn", "warn_in_python", "progress", "refuse", "_fault"}
SPEAKERS |= {"terminal.say", "complain", "notes.append", "warnings.append", "warnings.add"}
NAMES = {"DejaVu Sans"}
IN_ENGLISH = {
    # The estimators, some of whose phrases scikit-learn's checks look for.
    *(
        "estimators/forests.py",
        "estimators/inputs.py",
        "estimators/parameters.py",
        "estimators/export.py",
    ),
    # Why a model file is not valid, which `load` replaces with its own message.
    *("models/ensemble.py", "models/kinds/linear.py", "models/kinds/stacking.py"),
    *("models/kinds/blend.py", "trees/validity.py"),
}


@cache
def sources():
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
        for path in PACKAGE.rglob("*.py")
    }


def calls(tree, names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func)
            if any(called == name or called.endswith(f".{name}") for name in names):
                yield node


def texts(node):
    return [
        each.value
        for each in ast.walk(node)
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    ]


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def keys_in(node):
    """The keys that an argument spells out."""
    if isinstance(node, ast.IfExp):
        return keys_in(node.body) + keys_in(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def inline_sentences(tree):
    """Words in a call that speaks, or in a variable that is passed to one."""
    assigned = [node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.AugAssign)]
    for call in calls(tree, SPEAKERS | {"message", "InputError.of"}):
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        names = {node.id for node in given if isinstance(node, ast.Name)}
        given += [
            node.value
            for node in assigned
            if ast.unparse(getattr(node, "target", None) or node.targets[0]) in names
            and not isinstance(node.value, ast.Call)
        ]
        for text in (text for node in given for text in texts(node)):
            if re.search(r"[A-Za-z]{2} | [A-Za-z]{2}|^[A-Z][a-z]+ing$", text) and text not in NAMES:
                yield text


def templates():
    return " ".join(path.read_text("utf-8") for path in PACKAGE.glob("render/templates/*.html"))


def test_both_languages_of_an_entry_take_the_same_values():
    for key, (english, chinese) in _entries().items():
        assert fields(english) == fields(chinese), key
        assert "{" not in key or fields(key) == fields(english), key


def test_advice_becomes_the_same_options_in_both_languages():
    for key, pair in _entries().items():
        english, chinese = (sorted(re.findall(r"--\w+", _as_options(text))) for text in pair)
        assert english == chinese, key


def test_no_entry_is_in_two_files():
    files = [tomllib.loads(file.read_text("utf-8")) for file in PACKAGE.glob("catalogue/*.toml")]
    assert sum(len(section) for file in files for section in file.values()) == len(_entries())


def test_every_key_in_use_has_an_entry_and_is_given_its_values():
    for file, tree in sources().items():
        for call in calls(tree, LOOKUPS):
            if ast.unparse(call.func) == "terminal.say" or not call.args:
                continue
            given = {keyword.arg for keyword in call.keywords}
            for key in keys_in(call.args[0]):
                assert key in _entries(), f"{file}: {key}"
                assert None in given or fields(_entries()[key][0]) <= given, f"{file}: {key}"
    assert set(re.findall(r'"(page\.\w+)"', templates())) - {"page.css"} <= set(_entries())


def test_whatever_is_spelled_like_a_key_is_one():
    """A key may reach its lookup through a variable."""
    sections = {key.partition(".")[0] for key in _entries()} - {"model", "split"}  # config keys
    for file, tree in sources().items():
        for text in texts(tree) if file != "render/figures/theme.py" else ():  # matplotlib's keys
            found = re.fullmatch(
                r"(\w+)\.(?!(?:csv|html|md|txt|tex|toml|docx|xlsx|js)$)\w+(?<!_)", text
            )
            assert not found or found[1] not in sections or text in _entries(), f"{file}: {text}"


def test_every_entry_is_used():
    named, starts = set(re.findall(r'"([\w.]+)"', templates())), set()
    for tree in sources().values():
        named.update(texts(tree))
        built = (node.values[0] for node in ast.walk(tree) if isinstance(node, ast.JoinedStr))
        starts.update(text for node in built for text in keys_in(node) if "." in text)
        for call in calls(tree, {"term", "title"}):
            starts.update(f"{name}." for node in call.args[:1] for name in keys_in(node))
    starts.update(f"{name}." for name in re.findall(r":@(\w+)", str(_entries())))
    starts.update(("one.", "many."))  # `Prose.count` chooses between them.
    assert [key for key in _entries() if key not in named and not key.startswith((*starts,))] == []


def test_no_message_is_written_inline():
    found = {file: list(inline_sentences(tree)) for file, tree in sources().items()}
    assert {file: own for file, own in found.items() if own and file not in IN_ENGLISH} == {}
    assert all(found[file] for file in IN_ENGLISH)


@pytest.mark.parametrize(
    "code",
    [
        'raise InputError(f"{path} is empty.")',
        'session.note("Using the model.")',
        'text = f"Dropped {count} rows."\nself.session.warn(text)',
        'dataset.warnings.append("Blank everywhere: " + names)',
        'raise InputError.of("list.placed", place=path, text="not a table")',
    ],
)
def test_an_inline_sentence_is_noticed(code):
    assert list(inline_sentences(ast.parse(code)))


def test_a_message_is_english_text_that_keeps_its_chinese_between_processes():
    error = InputError.of("layout.empty", source=message("file.sheet", source="a.xls", sheet="表"))
    text = pickle.loads(pickle.dumps(error)).text
    assert text == "a.xls, sheet '表' is empty."
    assert Words("zh").of(joined("list.lines", [text, None])) == "a.xls 的工作表“表”是空的。"


def test_users_text_is_never_a_template_or_a_term():
    text = message("column.cells", name="{count} (month)", count=1)
    assert (text, text.chinese) == ("'{count} (month)' (1 cell)", "“{count} (month)”（1 个单元格）")
    words = Words("zh", ("day (weekday)",))
    assert words.dated("day (weekday), pay (month)") == "day（星期）, pay (month)"
    assert (words.value("day (weekday)", "Mon"), words.value("town", "Mon")) == ("周一", "Mon")


@pytest.mark.parametrize(
    ("section", "stored", "shown"),
    [
        ("rule_line", "if (who is it <= 2 or is blank)", "如果 (who is it ≤ 2 或缺失)"),
        ("rule_line", "and town is not a and is not blank", "并且 town ≠ a 且不缺失"),
        ("rule_line", "and who is it is me", "并且 who is it is me"),
        ("rule_line", "then y = a  (90% of 1,200 rows)", "那么 y = a（1,200 个样本中占 90%）"),
        ("reason", "day first; gives day number, month", "日在前；生成日期序号、月份"),
        ("reason", "in kg", "单位为 kg"),
    ],
)
def test_stored_english_is_translated_when_shown(section, stored, shown):
    assert Words("zh").term(section, stored) == shown
    assert Words("en").term(section, stored) == stored
