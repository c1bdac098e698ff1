class Refusal(Exception):
    """Something a user asked for cannot be done.

    The message is shown to them as it is: it names the cause and what to do. Commands turn it
    into exit status 2, pages into a form error, and the API into a 4xx reply.
    """
