from django.urls import path

from annotate.views import agreement

urlpatterns = [path("studies/<slug:study>/agreement/", agreement.agreement, name="agreement")]
