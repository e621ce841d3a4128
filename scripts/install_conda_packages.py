"""Installs conda-forge packages under a prefix, on a machine with no conda: PREFIX SPEC..."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=system)
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # Rattler's threads can crash the interpreter as it shuts down.
    os._exit(0)
