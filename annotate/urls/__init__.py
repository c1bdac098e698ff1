"""One module per area of the product."""

from annotate.urls import results, review, scoring, studies

urlpatterns = [
    *results.urlpatterns,
    *review.urlpatterns,
    *scoring.urlpatterns,
    *studies.urlpatterns,
]
