"""People who can sign in, and the links that sign them in."""

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True)
    name = models.CharField(max_length=150)
    is_active = models.BooleanField(default=True)
    is_administrator = models.BooleanField(default=False)

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    """Works once. Only a hash of its token is stored."""

    token_hash = models.CharField(max_length=64, unique=True)
    # With no user, the link creates the installation's first administrator.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True)
    study = models.ForeignKey("Study", models.CASCADE, null=True)
    expires_at = models.DateTimeField()
