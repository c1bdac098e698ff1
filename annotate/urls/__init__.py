"""One module per area of the product."""

from annotate.urls import scoring, studies

urlpatterns = [
    *scoring.urlpatterns,
    *studies.urlpatterns,
]
