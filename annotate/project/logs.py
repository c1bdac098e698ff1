import logging
import re

SIGN_IN_TOKEN = re.compile(r"(?<=/link/)[^\s/]+")


class WithoutSecrets(logging.Formatter):
    """Django logs the path of each request that fails, and a sign-in link's path is a secret."""

    def format(self, record: logging.LogRecord) -> str:
        return SIGN_IN_TOKEN.sub("[secret]", super().format(record))
