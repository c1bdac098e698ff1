from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

SMALL = 14_000  # Bytes. This much goes out in a connection's first round trip anyway.


class CompressPages(GZipMiddleware):
    """Not downloads, which take longer to compress than to write, nor the reply to each save."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_small = isinstance(response, HttpResponse) and len(response.content) < SMALL
        if is_small or response.has_header("Content-Disposition"):
            return response
        return super().process_response(request, response)
