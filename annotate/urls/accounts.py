from django.urls import path

from annotate.views import accounts, administration, health, oidc
from annotate.workflow import links

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("sign-in/", accounts.sign_in, name="sign_in"),
    path("sign-out/", accounts.sign_out, name="sign_out"),
    path(f"{links.PATH}<token>/", accounts.sign_in_link, name="sign_in_link"),
    path("account/", accounts.account, name="account"),
    path("oidc/", oidc.start, name="oidc"),
    path("oidc/callback/", oidc.callback, name="oidc_callback"),
    path("accounts/", administration.accounts, name="accounts"),
    path("accounts/<int:pk>/", administration.change, name="change_account"),
    path("accounts/<int:pk>/link/", administration.reset_link, name="reset_link"),
]
