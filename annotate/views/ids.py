from django.http import Http404


def id_or_404(text: str) -> int:
    """A row's id, from a query string or a hidden field."""
    try:
        return int(text)
    except ValueError as error:
        raise Http404 from error
