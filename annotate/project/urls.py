from django.urls import include, path

from annotate.views.home import home

urlpatterns = [
    path("", include("annotate.urls")),
    path("rubrics/<key>/<version>/", home, name="rubric"),  # Until rubrics.urls is included.
]

handler400 = "annotate.views.errors.bad_request"
handler403 = "annotate.views.errors.forbidden"
handler404 = "annotate.views.errors.not_found"
handler500 = "annotate.views.errors.server_error"
