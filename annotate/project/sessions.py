"""Django's database sessions and password sign-in, with their two queries a request prepared.

As Django builds them they are a fifth of the time that a save takes.
"""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotate.models import User
from annotate.models.prepared import One, prepared


@prepared
def _sessions(key: One) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key)


@prepared
def _active_users(pk: One) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        for session in _sessions(key=key) if key.isalnum() else ():
            if session.expire_date > timezone.now():
                return session
        self._session_key = None
        return None


class PasswordBackend(ModelBackend):
    def get_user(self, user_id: Any) -> User | None:
        return next(iter(_active_users(pk=user_id)), None)
