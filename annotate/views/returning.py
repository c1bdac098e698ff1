from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from annotate.access import Request


def go_back(request: HttpRequest, otherwise: str) -> HttpResponseRedirect:
    """To the page that the form's `next` names, if that is one of ours."""
    target = request.POST.get("next", "")
    ours = url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return HttpResponseRedirect(target if ours else otherwise)


def on_same_run(request: Request, page: str) -> HttpResponseRedirect:
    """To a page that is about the whole study, without losing the run that was chosen."""
    url = reverse(page, args=[request.member.study.slug], query=request.GET)
    return HttpResponseRedirect(url)
