from django.urls import path

from annotate.views import judging

urlpatterns = [
    path("judge-endpoint/", judging.endpoint, name="judge_endpoint"),
    path("studies/<slug:study>/judge/", judging.judge, name="judge"),
    path("studies/<slug:study>/judge/prompt/", judging.prompt, name="judge_prompt"),
]
