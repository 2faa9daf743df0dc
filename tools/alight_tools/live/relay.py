"""A relay on loopback that can stall, as Wi-Fi does: datagrams are lost, streams wait, and nothing is closed."""

import contextlib
import select
import socket
import threading

_HOST = "127.0.0.1"


class Relay:
    """Carries TCP and UDP. Datagrams go back to whoever last sent one."""

    def __init__(self, routes: dict[int, int]) -> None:
        """`routes` maps each port to listen on to the port to pass it to."""
        self.stalled = False
        self._listeners = {socket.create_server((_HOST, near)): far for near, far in routes.items()}
        self._partners: dict[socket.socket, socket.socket] = {}
        self._mailboxes = {_mailbox(near): (_HOST, far) for near, far in routes.items()}
        self._callers: dict[socket.socket, tuple[str, int]] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        for each in (*self._listeners, *self._partners, *self._mailboxes):
            each.close()

    def _run(self) -> None:
        while not self._stop.is_set():
            streams = [] if self.stalled else [*self._listeners, *self._partners]
            for ready in select.select([*self._mailboxes, *streams], [], [], 0.02)[0]:
                if ready in self._mailboxes:
                    self._forward(ready)
                elif ready in self._listeners:
                    self._join(ready.accept()[0], self._listeners[ready])
                elif ready in self._partners:
                    self._pass_on(ready)

    def _forward(self, mailbox: socket.socket) -> None:
        with contextlib.suppress(OSError):
            datagram, source = mailbox.recvfrom(1 << 16)
            far = self._mailboxes[mailbox]
            if source != far:
                self._callers[mailbox] = source
            if not self.stalled and mailbox in self._callers:
                mailbox.sendto(datagram, self._callers[mailbox] if source == far else far)

    def _join(self, near: socket.socket, port: int) -> None:
        try:
            far = socket.create_connection((_HOST, port), timeout=1)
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


def _mailbox(port: int) -> socket.socket:
    mailbox = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    mailbox.bind((_HOST, port))
    return mailbox
