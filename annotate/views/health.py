from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from annotate.access import public
from annotate.models import Study


@public
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """If the database does not answer, neither does this: the error handler sends 503."""
    Study.objects.exists()
    return HttpResponse("ok\n", "text/plain")
