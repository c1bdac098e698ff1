"""One module per area of the product."""

from annotate.urls import results, scoring, studies

urlpatterns = [
    *results.urlpatterns,
    *scoring.urlpatterns,
    *studies.urlpatterns,
]
