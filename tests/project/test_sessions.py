from django.contrib.sessions.models import Session
from django.utils import timezone

from annotate.models import User


def test_an_expired_session_is_signed_out(evaluator, client_for):
    client = client_for(evaluator)
    assert client.get("/").status_code == 200
    Session.objects.update(expire_date=timezone.now())
    assert client.get("/").status_code == 302


def test_a_deactivated_account_is_signed_out(evaluator, client_for):
    client = client_for(evaluator)
    User.objects.update(is_active=False)
    assert client.get("/").status_code == 302


def test_a_mangled_session_cookie_is_signed_out(db, client):
    assert client.get("/", headers={"cookie": r'sessionid="abcdefgh\000"'}).status_code == 302
