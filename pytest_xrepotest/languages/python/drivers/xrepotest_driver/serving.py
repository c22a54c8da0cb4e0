"""A fork server's loop. `docs/drivers.md` gives the rules."""

from __future__ import annotations

import gc
import os

from . import processes
from .channel import Channel


class Server:
    def __init__(self, channel: Channel, user: int) -> None:
        self._channel, self._user = channel, user
        self._folder = os.getcwd()  # noqa: PTH109
        os.seteuid(user)

    def serve(self) -> str:
        """Returns a run's request in each child, and never returns in the server."""
        gc.collect()
        # A collection in a child would copy every page that it looks at.
        gc.freeze()
        os.seteuid(0)
        self._channel.send("ready")
        while self._channel.read() == "fork":
            if not (child := os.fork()):
                self._channel.close()
                os.setuid(self._user)
                request = self._channel.connect()[1]
                os.chdir(self._folder)
                return request
            self._channel.send(str(processes.shell_status(os.waitpid(child, 0)[1])))
        os._exit(0)
