"""Connects to a Dask scheduler. It is the only module that imports `distributed`."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from pqrig.errors import Caution, Error, InvalidInput
from pqrig.installed import import_extra

CONNECT_S = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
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
    with client:
        if not client.nthreads():
            warnings.warn(f"{address} has no worker yet: waiting for one", Caution, stacklevel=3)
        yield client.get_executor(pure=False)
