from django.urls import path

from annotate.views import demo

urlpatterns = [
    path("demo/", demo.demo, name="demo"),
]
