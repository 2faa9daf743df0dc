"""A TCP relay on loopback that can stall, as Wi-Fi does: without closing anything."""

import contextlib
import select
import socket
import threading


class Relay:
    def __init__(self, routes: dict[int, int]) -> None:
        """`routes` maps each port to listen on to the port to pass it to."""
        self.stalled = False
        self._listeners = {socket.create_server(("127.0.0.1", near)): far for near, far in routes.items()}
        self._partners: dict[socket.socket, socket.socket] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        for each in (*self._listeners, *self._partners):
            each.close()

    def _run(self) -> None:
        while not self._stop.wait(0.02 if self.stalled else 0):
            for ready in [] if self.stalled else select.select([*self._listeners, *self._partners], [], [], 0.02)[0]:
                if ready in self._listeners:
                    self._join(ready.accept()[0], self._listeners[ready])
                elif ready in self._partners:
                    self._pass_on(ready)

    def _join(self, near: socket.socket, port: int) -> None:
        try:
            far = socket.create_connection(("127.0.0.1", port), timeout=1)
        except OSError:
            near.close()
            return
        for each in (near, far):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._partners |= {near: far, far: near}

    def _pass_on(self, source: socket.socket) -> None:
        with contextlib.suppress(OSError):
            if data := source.recv(1 << 16):
                self._partners[source].sendall(data)
                return
        self._partners.pop(partner := self._partners.pop(source)).close()
        partner.close()
