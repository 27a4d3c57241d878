"""What the API and a process of its pool say to each other.

Messages are pickles on a socket, each after its length. Content that is not small travels beside them as an
open file without a name, so nothing is copied, and nothing is left behind when either side is killed.
"""

import os
import pickle
import socket
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

LENGTH = struct.Struct("Q")

Content = bytes | BinaryIO


@dataclass(frozen=True)
class Reply:
    """A task's value that is content with headers of its own."""

    content: Content
    headers: dict[str, str]


@dataclass(frozen=True)
class Assignment:
    """A task, with its body unless that comes as an open file. Replies up to `reply_bytes` need no file."""

    task: Callable[[Any], object]
    body: bytes | Path | None
    reply_bytes: int
    request_id: str | None
    traceparent: str | None


@dataclass(frozen=True)
class MemoryRequest:
    """Asks for memory: the task's whole estimate so far."""

    size: int


class CoreRequest:
    """Asks for a core among the large requests. The answer is the number of threads to use."""


@dataclass(frozen=True)
class Question:
    """Asks the task's caller for something that only the API's process knows.

    The task gives up its core meanwhile, and then queues for it again. Without a subject it does only that.
    """

    subject: object


@dataclass(frozen=True)
class Done:
    """The task's value or error, unless the value comes as a file. A `Reply` comes as its two parts."""

    outcome: object
    has_file: bool = False
    headers: dict[str, str] | None = None


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def send_file(channel: socket.socket, file: BinaryIO) -> None:
    """Pass an open file, rewound, to the other process.

    Call this before sending the message that announces the file, so that the receiver never waits.
    """
    file.seek(0)
    socket.send_fds(channel, [b"f"], [file.fileno()])


def receive_file(channel: socket.socket) -> BinaryIO:
    _, (descriptor,), _, _ = socket.recv_fds(channel, 1, 1)
    return os.fdopen(descriptor, "rb")
