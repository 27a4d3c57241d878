"""The operator's settings: `PROXIMAP_*` environment variables."""

import base64
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import ByteSize, Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from proximap.runtime.machine import usable_cores, usable_memory
from proximap_service.limits import DEFAULT_JOB_LIMITS, Limits

MIB = 2**20
POSTGRES_URL = re.compile(
    r"postgres(ql)?(\+psycopg)?://([^@]*@)?([^@/:\[]*|\[[\da-fA-F:.]+\])(:\d+)?(/[^@]*)?"
)
ORIGIN = re.compile(r"https?://([a-z\d_.-]+|\[[\da-f:.]+\])(:\d+)?")
HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(:[1-9]\d{0,4})?", re.ASCII)
SHORTEST_KEY_BYTES = 16


def signing_key(secret: SecretStr) -> bytes:
    """Decode a secret in the form of Standard Webhooks: `whsec_`, then base64."""
    text = secret.get_secret_value().strip().removeprefix("whsec_")
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


class Settings(BaseSettings):
    """The address is no setting: Kubernetes sets `PROXIMAP_PORT` to a URL for a service of this name."""

    model_config = SettingsConfigDict(
        env_prefix="PROXIMAP_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    # Access
    api_keys: Annotated[list[tuple[str, SecretStr]], NoDecode] = Field(
        default=[], description="Bearer keys, as `owner:secret,…`. An owner may have several."
    )
    allow_unauthenticated: bool = Field(
        default=False, description="Listen beyond loopback without keys: whoever reaches the port may use it."
    )
    allowed_hosts: Annotated[list[str], NoDecode] = Field(
        default=[], description="Without keys: host names to answer to beside loopback's, or `*` for any."
    )
    allowed_origins: Annotated[list[str], NoDecode] = Field(
        default=[], description="Origins whose pages may call from a browser or, with keys, `*` for any."
    )
    root_path: str = Field(default="", description="The path prefix under which a proxy serves the service.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="`info` logs every request."
    )

    # Limits
    max_objects: int = Field(default=5_000, ge=1, description="Objects from distances, outside jobs.")
    max_points: int = Field(default=50_000, ge=1, description="Objects from points or edges, outside jobs.")
    max_body_bytes: ByteSize = Field(
        default=ByteSize(512 * MIB), ge=1, description="A body after gzip is undone, outside jobs."
    )
    job_max_objects: int = Field(
        default=DEFAULT_JOB_LIMITS.objects, ge=1, description="A job's objects from distances."
    )
    job_max_points: int = Field(
        default=DEFAULT_JOB_LIMITS.points, ge=1, description="A job's objects from points or edges."
    )
    job_max_body_bytes: ByteSize = Field(
        default=ByteSize(DEFAULT_JOB_LIMITS.bytes), ge=1, description="A job's body after gzip is undone."
    )
    max_label_length: int = Field(
        default=DEFAULT_JOB_LIMITS.label_length, ge=1, description="Characters of a label or group name."
    )
    default_time_limit: float = Field(default=30, gt=0, description="`time_limit` outside jobs, in seconds.")
    max_time_limit: float = Field(default=120, gt=0, description="The cap on `time_limit` outside jobs.")
    job_max_time_limit: float = Field(default=3600, gt=0, description="The cap on a job's `time_limit`.")
    upload_timeout: float = Field(
        default=30, gt=0, description="Seconds within which each further 64 KiB of a body or reply must move."
    )

    # Capacity
    threads: int = Field(default_factory=usable_cores, ge=1, description="Cores that solves may use.")
    max_waiting: int = Field(
        default=8, ge=0, description="Large requests that may wait for a core; more are answered 503."
    )
    memory_bytes: ByteSize = Field(
        default_factory=lambda: ByteSize(usable_memory() // 2),
        ge=1,
        description="Memory that requests in progress may take together; by default half of what there is.",
    )
    job_memory_bytes: ByteSize = Field(
        default_factory=lambda: ByteSize(usable_memory() * 9 // 10),
        ge=1,
        description="Memory that one job may take; by default nine tenths of what there is.",
    )
    max_connections: int = Field(default=1_000, ge=1, description="Open connections.")
    keep_alive: int = Field(default=75, ge=1, description="Seconds for which an idle connection stays open.")
    spool_dir: Path | None = Field(
        default=None, description="Where large bodies and replies wait; by default the data folder."
    )
    shutdown_grace: float = Field(
        default=5, ge=0, description="Seconds that requests in progress get to finish at a shutdown."
    )

    # Jobs
    data_dir: Path = Field(default=user_data_path("proximap"), description="The folder of the jobs' files.")
    database_url: SecretStr | None = Field(
        default=None, description="A PostgreSQL URL; by default SQLite in the data folder."
    )
    workers: int = Field(
        default=2, ge=0, description="Worker processes to start; each runs one job at a time."
    )
    max_queued_jobs: int = Field(default=100, ge=1, description="An owner's unfinished jobs; then 429.")
    retention_days: float | None = Field(
        default=None, gt=0, description="Delete jobs this long after they end; by default never."
    )
    job_attempts: int = Field(
        default=5, ge=1, description="A job fails once this many workers died under it."
    )
    worker_timeout: float = Field(
        default=10, ge=2, description="Seconds of silence after which another worker takes a job over."
    )

    # Callbacks
    callback_hosts: Annotated[list[str], NoDecode] = Field(
        default=[], description="The only hosts that `callback_url` may name, each as `host` or `host:port`."
    )
    callback_secret: SecretStr | None = Field(
        default=None, description="Signs callbacks: `whsec_`, then random bytes in base64."
    )

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        keys = [re.fullmatch(r"\s*([^:\s]+):([!-~]+)\s*", entry) for entry in given.split(",")]
        if not all(keys):
            raise ValueError("write each key as owner:secret, in ASCII without spaces, with commas between")
        if len({key[2] for key in keys if key}) < len(keys):
            raise ValueError("two keys have the same secret")
        return [key.groups() for key in keys if key]

    @field_validator("allowed_hosts", "callback_hosts", mode="before")
    @classmethod
    def _split_hosts(cls, given: object) -> object:
        return given.lower().replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("allowed_origins", mode="before")
    @classmethod
    def _split_origins(cls, given: object, info: ValidationInfo) -> object:
        """Split the list of origins, and write each as a browser sends it.

        That form has no final slash, and no port that the scheme implies.
        """
        if not isinstance(given, str):
            return given
        origins = [entry.removesuffix("/") for entry in given.lower().replace(",", " ").split()]
        if "*" in origins and not info.data.get("api_keys"):
            raise ValueError("`*` needs PROXIMAP_API_KEYS, or any web page could read and delete every job")
        if not all(origin == "*" or ORIGIN.fullmatch(origin) for origin in origins):
            raise ValueError("write each origin as https://host or https://host:port, without a path")
        return [origin.removesuffix(":443" if origin.startswith("https") else ":80") for origin in origins]

    @field_validator("root_path")
    @classmethod
    def _check_root_path(cls, given: str) -> str:
        path = f"/{given.strip('/')}".removesuffix("/")
        if not re.fullmatch(r"(/[\w.~-]+)*", path, re.ASCII):
            raise ValueError("write it as a path, such as /mds")
        if path in ("/v1", "/page"):
            raise ValueError(f"the service's own paths begin with {path}, so choose another")
        return path

    @field_validator("callback_hosts")
    @classmethod
    def _check_callback_hosts(cls, hosts: list[str]) -> list[str]:
        if not all(map(HOST_AND_PORT.fullmatch, hosts)):
            raise ValueError("write each as host or host:port, in ASCII, without a scheme, path or wildcard")
        return hosts

    @field_validator("callback_secret")
    @classmethod
    def _check_callback_secret(cls, secret: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
        if secret is None and not others.data.get("callback_hosts"):
            return None
        with suppress(ValueError):
            if secret and len(signing_key(secret)) >= SHORTEST_KEY_BYTES:
                return secret
        raise ValueError("callbacks need a secret, such as whsec_$(openssl rand -base64 32)")

    @field_validator("database_url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None and not POSTGRES_URL.fullmatch(url.get_secret_value()):
            raise ValueError(
                "write it as postgresql://user:password@host/database, with @ in the password as %40"
            )
        return url

    @property
    def spool_folder(self) -> Path:
        """The folder in which large bodies and replies wait.

        By default it is the data folder, since the system's temporary folder is often held in memory.
        """
        return (self.spool_dir or self.data_dir).expanduser()

    @property
    def job_limits(self) -> Limits:
        return Limits(
            self.job_max_objects, self.job_max_points, self.job_max_body_bytes, self.max_label_length
        )

    @property
    def request_limits(self) -> Limits:
        return Limits(
            self.max_objects,
            self.max_points,
            self.max_body_bytes,
            self.max_label_length,
            default_seconds=self.default_time_limit,
            max_seconds=self.max_time_limit,
            jobs=self.job_limits,
        )
