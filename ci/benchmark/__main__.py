"""Runs the parts that the arguments name, and prints their tables as Markdown."""

import sys

from . import campaign, costs, drivers, peers, scale, wrong

PARTS = {
    "speed": costs.speed,
    "fork": costs.fork_server,
    "jobs": costs.jobs,
    "scale": scale.operations,
    "data": scale.data,
    "model": drivers.model,
    "python": drivers.python,
    "wrong": wrong.miscompiles,
    "triage": campaign.triage,
    "peers": peers.race,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(sorted(unknown))}; there are {', '.join(PARTS)}")
for name in sys.argv[1:] or PARTS:
    print(f"\n## {name}\n", flush=True)
    PARTS[name]()
