import pytest
from django.db import InternalError, OperationalError, connection
from django.test import Client
from django.urls import reverse

from annotate.formats.limits import FILE_BYTES

HTMX = {"HX-Request": "true"}


def test_an_error_is_a_page_for_a_browser_and_one_line_for_htmx(evaluator, client_for):
    client, settings = client_for(evaluator), reverse("settings", args=[evaluator.study.slug])
    for url, status, says in ((settings, 403, "owners"), ("/nowhere/", 404, "no such page")):
        page, line = client.get(url), client.get(url, headers=HTMX)
        assert page.status_code == line.status_code == status
        assert says in line.text
        assert "<" not in line.text
        assert line["Content-Type"].startswith("text/plain")
        assert says in page.text
        assert "Go to your studies" in page.text


@pytest.mark.parametrize(
    ("fault", "status", "says"),
    [
        (OperationalError, 503, "cannot reach its database"),
        (InternalError, 503, "disk is full"),
        (ValueError, 500, "Its log has"),
    ],
)
def test_a_failing_database_is_explained_without_using_it(owner, client_for, fault, status, says):
    def fail(*query):
        raise fault("a private detail")

    client = client_for(owner)
    client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        for response in (client.get("/"), client.get("/", headers=HTMX), client.get("/healthz")):
            assert response.status_code == status
            assert says in response.text
            assert "private detail" not in response.text
    assert client.get("/healthz").status_code == 200


def test_a_form_without_its_token_is_refused(db):
    response = Client(enforce_csrf_checks=True).post("/sign-in/", headers=HTMX)
    assert (response.status_code, "Reload the page" in response.text) == (403, True)


def test_an_unknown_host_is_told_of_the_setting(db, client):
    response = client.get("/", headers={"Host": "other.invalid"})
    assert (response.status_code, "COLLEAGUE_PUBLIC_URL" in response.text) == (400, True)


def test_oversized_requests_are_refused_unread(owner, client_for, client):
    url = reverse("upload", args=[owner.study.slug])
    assert client_for(owner).post(url, CONTENT_LENGTH=str(2 * FILE_BYTES)).status_code == 413
    assert client.post(url, CONTENT_LENGTH=str(FILE_BYTES // 2)).status_code == 413
    assert client_for(owner).post("/account/", {"a": "x" * 11_000_000}).status_code == 413


def test_pages_allow_no_inline_script_and_no_other_host(db, client):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_run_named_with_a_nul_is_not_found_on_either_database(owner, client_for):
    assert client_for(owner).get(f"{owner.study.get_absolute_url()}?run=a%00b").status_code == 404
