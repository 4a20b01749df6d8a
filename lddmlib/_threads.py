"""The numeric libraries' own thread pools."""

from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def thread_pools() -> ThreadpoolController:
    """Found once in each process, since the search through the loaded libraries is slow."""
    return ThreadpoolController()
