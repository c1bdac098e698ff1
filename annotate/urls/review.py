from django.urls import path

from annotate.views import demo, review, score_sets

urlpatterns = [
    path("demo/", demo.demo, name="demo"),
    path("studies/<slug:study>/review/", review.review, name="review"),
    path("studies/<slug:study>/score-sets/", score_sets.score_sets, name="score_sets"),
    path("studies/<slug:study>/score-sets/<int:pk>/", score_sets.download, name="score_set_file"),
]
