"""Holds one object in a process of its own, where a crash or a hang harms nothing else."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

TIME_LIMIT_S = 600

# Libraries read these as they load.
_ENVIRONMENT = {
    "ORT_DISABLE_TELEMETRY": "1",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "CUDA_VISIBLE_DEVICES": "",
    "OPENBLAS_NUM_THREADS": "1",
}


class WorkerError(Exception):
    """The work raised an exception."""


class WorkerLostError(WorkerError):
    """The process died or gave no answer in time."""


def pin_to(cores: Sequence[int]) -> Callable[[], None]:
    """A `preexec_fn`. Pinning before the program starts binds every thread that it makes."""
    return lambda: os.sched_setaffinity(0, cores)


def describe_exit(status: int) -> str:
    return f"died: {signal.strsignal(-status)}" if status < 0 else f"ended with status {status}"


class Worker:
    def __init__(
        self, cores: Sequence[int], environment: Mapping[str, str], is_shared: bool = False
    ) -> None:
        self._is_shared = is_shared
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (close() closes it)
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env={**os.environ, **_ENVIRONMENT, **environment},
                preexec_fn=pin_to(cores),
            )

    def create(self, factory: Callable[..., Any], *arguments: Any) -> None:
        """Calls `factory` in the process, which keeps the result."""
        self._request((factory, arguments), TIME_LIMIT_S)

    def call(self, method: str, *arguments: Any, extra_seconds: float = 0) -> Any:
        """Calls a method of the kept object."""
        return self._request((method, arguments), TIME_LIMIT_S + extra_seconds)

    def close(self) -> None:
        if not self._is_shared:
            self.end()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
        self._log.close()

    def _request(self, request: tuple[Any, Any], seconds: float) -> Any:
        try:
            self._process.send_signal(signal.SIGCONT)
            self._connection.send(request)
            if not self._connection.poll(seconds):
                self._process.kill()
                raise WorkerLostError(f"no answer in {seconds:.0f} s")
            error, result = self._connection.recv()
        except (EOFError, OSError):
            how = describe_exit(self._process.wait())
            raise WorkerLostError(f"its process {how}. {self._last_words()}") from None
        if self._is_shared:
            self._process.send_signal(signal.SIGSTOP)
        if error is not None:
            raise WorkerError(error)
        return result

    def _last_words(self) -> str:
        """The last line that the process printed, apart from a native stack trace."""
        self._log.seek(0)
        lines = map(str.strip, reversed(self._log.read().decode(errors="replace").splitlines()))
        return next((line for line in lines if line and not line.startswith(("@", "***"))), "")


_shared: list[dict[str, Worker]] = []


@contextlib.contextmanager
def reusing_processes() -> Iterator[None]:
    """For many short cases: `start` gives the same process each time for the same purpose.

    It is stopped between requests, so that its spinning threads take nothing from the next turn.
    """
    _shared.append({})
    try:
        yield
    finally:
        for worker in _shared.pop().values():
            worker.end()


def start(purpose: str, cores: Sequence[int], environment: Mapping[str, str]) -> Worker:
    if not _shared:
        return Worker(cores, environment)
    workers, key = _shared[-1], repr((purpose, cores, environment))
    if key not in workers or not workers[key].is_alive():
        workers[key] = Worker(cores, environment, is_shared=True)
    return workers[key]


class _Caller:
    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


def call_once(
    cores: Sequence[int],
    environment: Mapping[str, str],
    function: Callable[..., Any],
    *arguments: Any,
) -> Any:
    """Returns what `function` does in another process."""
    with contextlib.closing(start(function.__module__, cores, environment)) as worker:
        worker.create(_Caller)
        return worker.call("call", function, *arguments)


def _serve(connection: Connection) -> None:
    kept = None
    while True:
        target, arguments = connection.recv()
        error = result = None
        try:
            if isinstance(target, str):
                result = getattr(kept, target)(*arguments)
            else:
                kept = target(*arguments)
        except Exception as failure:  # Each engine has its own, unrelated, exception types.
            error = f"{type(failure).__name__}: {failure}"
        connection.send((error, result))


if __name__ == "__main__":
    with contextlib.suppress(EOFError):
        _serve(Connection(int(sys.argv[1])))
