"""Connects to a Dask scheduler. It is the only module that imports `distributed`."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pqrig.errors import Caution, Error, InvalidInput
from pqrig.installed import import_extra
from pqrig.studies.workers import Cluster

CONNECT_S = 10


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    dask = import_extra("distributed", extra="cluster", purpose="--scheduler")
    try:
        # Given no address, a client would start a cluster of its own.
        host, _ = dask.comm.get_address_host_port(address := address.strip(), strict=False)
        if not host:
            raise ValueError("it has no host")
    except (ValueError, NotImplementedError) as error:
        raise InvalidInput(
            f"a scheduler's address is such as tcp://head:8786, unlike {address!r}"
        ) from error
    try:
        client = dask.Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise Error(f"no Dask scheduler answers at {address}: {error}") from error
    with _unlogged(), client:
        if not client.nthreads():
            warnings.warn(f"{address} has no worker yet: waiting for one", Caution, stacklevel=3)
        yield client


@contextmanager
def _unlogged() -> Iterator[None]:
    """The client logs a lost scheduler with tracebacks, and the sweep says it in one line."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
