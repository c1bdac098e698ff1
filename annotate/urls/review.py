from django.urls import path

from annotate.views import demo, review

urlpatterns = [
    path("demo/", demo.demo, name="demo"),
    path("studies/<slug:study>/review/", review.review, name="review"),
]
