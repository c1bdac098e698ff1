from django.urls import include, path

from annotate.views.home import home

urlpatterns = [
    path("", include("annotate.urls")),
    path("rubrics/<key>/<version>/", home, name="rubric"),  # Until rubrics.urls is included.
]
