from django.urls import path

from annotate.views import crossing

urlpatterns = [
    path("studies/<slug:study>/cross-scoring/", crossing.cross_scoring, name="cross_scoring"),
    path("studies/<slug:study>/both-rubrics/", crossing.comparison, name="cross_comparison"),
]
