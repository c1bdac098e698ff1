from playwright.sync_api import expect

from annotate.models import Rating
from tests.build import add_run, join, make_study
from tests.chromium import assert_accessible


def test_required_practice_shows_the_reasons_and_then_opens_real_work(page_for, rubric):
    study = make_study(practice_required=True)
    add_run(study, 2)
    page = page_for(join(study, "Eve"))
    page.goto("/")
    expect(page.locator("main")).to_contain_text("2 to score, about 2 min")
    assert_accessible(page)
    page.goto("/studies/january-uat/score/")
    for number, example in enumerate(rubric.examples, 1):
        expect(page.locator("header")).to_contain_text(f"Practice {number} of")
        page.wait_for_load_state()
        assert example.reasons["C"] not in page.inner_text("main")
        page.keyboard.type("".join(map(str, rubric.in_order(example.scores))) + "\n")
        expect(page.locator("table")).to_contain_text(example.reasons["C"])
        if number == 1:
            assert_accessible(page)
        page.get_by_role("link", name="Enter").press("Enter")
        expect(page.locator(".result")).to_have_count(0)
    expect(page.locator("h1")).to_have_text("You passed practice")
    page.click("text=Start scoring")
    expect(page.locator("#progress")).to_contain_text("1 of 2")
    assert not Rating.objects.exists()
