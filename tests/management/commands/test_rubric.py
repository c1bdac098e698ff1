import pytest
from django.core.management.base import CommandError

from annotate.models import Event
from rubrics import files
from rubrics.models import RubricVersion
from tests.rubrics.samples import CLARITY, DOCUMENT, RENAMED, TONE_ONLY


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "rubric"
        path.write_text(content if isinstance(content, str) else files.dumps(content), "utf-8")
        return path

    return save


def refused(colleague, *arguments):
    with pytest.raises(CommandError) as error:
        colleague("rubric", *arguments)
    assert error.value.returncode == 2
    return str(error.value)


def test_what_show_prints_add_reads_and_nothing_changes(colleague, saved):
    before = colleague("rubric", "list")
    shown = colleague("rubric", "show", "ct-restated")
    assert "already here" in colleague("rubric", "add", saved(shown))
    assert colleague("rubric", "list") == before
    assert not Event.objects.exists()


@pytest.mark.parametrize("action", ["add", "check"])
def test_a_silent_extension_is_refused_with_the_diff_and_the_way_to_branch(
    colleague, saved, action
):
    message = refused(colleague, action, saved(RENAMED))
    assert "[-Context-]{+Clarity+}" in message
    assert "[branch]" in message


def test_check_stores_nothing_and_add_does(colleague, saved):
    assert "clarity@1 can be added" in colleague("rubric", "check", saved(CLARITY))
    assert "clarity" not in colleague("rubric", "list")
    colleague("rubric", "add", saved(CLARITY))
    assert "Clarity (a branch of ct-restated@2.3)" in colleague("rubric", "list")
    assert Event.objects.get().detail == "the rubric clarity@1"


def test_a_rubric_can_be_added_in_the_name_of_its_owner(colleague, saved, reviewer):
    assert "There is no account" in refused(colleague, "add", saved(CLARITY), "--as", "ray")
    colleague("rubric", "add", saved(CLARITY), "--as", "rae")
    assert RubricVersion.objects.resolve("clarity").owner == "rae"


def test_diff_takes_a_file_and_lists_the_verdicts_that_change(colleague, saved):
    printed = colleague("rubric", "diff", "ct-restated@2.3", saved(TONE_ONLY))
    assert "Changes to scoring" in printed
    assert "  3/0/3: FAIL -> PASS" in printed
    assert "3/3/0" not in printed


def test_the_document_is_added_with_the_origin_of_each_part(colleague, saved):
    printed = colleague("rubric", "add", saved(DOCUMENT))
    assert "12 anchors: the document" in printed
    assert "failure patterns: ct-restated@2.3" in printed
    assert colleague("rubric", "list").startswith("colleague-test@2.3")


def test_another_version_of_the_document_shows_the_rules_to_confirm(colleague, saved):
    later = saved(DOCUMENT.replace("2.3", "3.0"))
    assert "Verdict PASS: total 7 to 9" in refused(colleague, "add", later)
    assert "colleague-test@3.0 was added" in colleague("rubric", "add", later, "--confirm-rules")


def test_a_document_with_other_rules_can_be_printed_as_toml_and_put_right(colleague, saved):
    stricter = saved(DOCUMENT.replace("2.3", "3.0").replace("7 or", "8 or"))
    assert "where the rules have 7" in refused(colleague, "add", stricter, "--confirm-rules")
    toml = colleague("rubric", "check", stricter, "--toml")
    colleague("rubric", "add", saved(toml.replace("low = 7", "low = 8").replace("= 6", "= 7")))
    assert RubricVersion.objects.resolve("colleague-test").spec.bands[0].low == 8


def test_a_missing_or_faulty_file_is_named(colleague, saved, tmp_path):
    assert "absent.toml" in refused(colleague, "add", tmp_path / "absent.toml")
    assert f"{tmp_path}/rubric: This is not a rubric" in refused(colleague, "add", saved("key = 1"))
