"""Within one process, ratings are saved one at a time. Other requests go on beside them.

Saves wait for each other's write lock anyway. Running side by side, they would only take the
interpreter from the one that holds it, and so keep every other process waiting longer too.
"""

from collections.abc import Callable
from threading import Lock

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]

PATIENCE = 0.05  # Seconds. A save that is held up, by a slow sender say, does not hold up the rest.


def middleware(get_response: Handler) -> Handler:
    turn = Lock()

    def take_turns(request: HttpRequest) -> HttpResponse:
        is_save = request.method == "POST" and request.path.endswith("/score/")
        if not (is_save and turn.acquire(timeout=PATIENCE)):
            return get_response(request)
        try:
            return get_response(request)
        finally:
            turn.release()

    return take_turns
