"""A TCP proxy between two loopback ports, whose connections can be cut."""

import asyncio
import socket
import struct
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

_CLOSE_WITH_RESET = struct.pack("ii", 1, 0)


class Proxy:
    """A context manager. Its port is known at once, for a server to advertise before `target_port` is set."""

    def __init__(self) -> None:
        self.target_port: int | None = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._refusing = False
        self._ends: set[asyncio.StreamWriter] = set()
        self._relays: set[asyncio.Task[None]] = set()

    def __enter__(self) -> Self:
        self._thread.start()
        self._run(self._listen())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @contextmanager
    def resetting(self) -> Iterator[None]:
        """Resets every connection, and each new one until the block ends."""
        self._run(self._refuse())
        try:
            yield
        finally:
            self._refusing = False

    @contextmanager
    def black_hole(self) -> Iterator[None]:
        """Nothing passes until the block ends. Then it arrives, even if its sender gave up, as in TCP."""
        self._loop.call_soon_threadsafe(self._flowing.clear)
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._flowing.set)

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _listen(self) -> None:
        self._server = await asyncio.start_server(self._accept, sock=self._listener)

    async def _refuse(self) -> None:
        self._refusing = True
        for end in self._ends:
            _reset(end)

    async def _close(self) -> None:
        self._server.close()
        await self._refuse()
        self._flowing.set()
        await asyncio.gather(*self._relays)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = self._loop.create_task(self._relay(reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _relay(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        await self._flowing.wait()
        try:
            if self.target_port is None:
                raise ConnectionRefusedError
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target_port)
        except OSError:
            _reset(to_client)
            return
        ends = {to_client, to_server}
        if self._refusing:
            for end in ends:
                _reset(end)
            return
        self._ends |= ends
        await asyncio.gather(self._pump(from_client, to_server), self._pump(from_server, to_client))
        self._ends -= ends

    async def _pump(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        # asyncio leaves Nagle's algorithm on for a listener that it did not make.
        with suppress(OSError):
            sink.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := await source.read(1 << 16):
                await self._flowing.wait()
                sink.write(data)
                await sink.drain()
        await self._flowing.wait()
        sink.close()


def _reset(end: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        end.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _CLOSE_WITH_RESET)
    end.transport.abort()
