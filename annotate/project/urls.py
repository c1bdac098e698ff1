from django.urls import include, path

urlpatterns = [
    path("", include("annotate.urls")),
    path("rubrics/", include("rubrics.urls")),
]

handler400 = "annotate.views.errors.bad_request"
handler403 = "annotate.views.errors.forbidden"
handler404 = "annotate.views.errors.not_found"
handler500 = "annotate.views.errors.server_error"
