from django.urls import path

from annotate.views import overview

urlpatterns = [
    path("studies/<slug:study>/", overview.overview, name="overview"),
]
