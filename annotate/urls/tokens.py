from django.urls import path

from annotate.views import tokens

urlpatterns = [
    path("studies/<slug:study>/tokens/", tokens.tokens, name="tokens"),
    path("studies/<slug:study>/tokens/<int:pk>/revoke/", tokens.revoke, name="revoke_token"),
]
