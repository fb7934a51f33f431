"""The Python targets, by name."""

from fuzz.targets import (
    board,
    captures,
    channel,
    experiments,
    keys,
    meters,
    nbiot,
    results,
    services,
    traces,
    v2v,
    v2x,
)

TARGETS = {
    "keys": keys.keys,
    "certificates": keys.certificates,
    "channel": channel.conversation,
    "services": services.messages,
    "v2x": v2x.conversation,
    "v2v": v2v.messages,
    "nbiot": nbiot.conversation,
    "board": board.session,
    "meters": meters.replies,
    "captures": captures.file,
    "traces": traces.file,
    "lists": traces.lists,
    "runs": results.directory,
    "quoted": results.quoted,
    "experiments": experiments.file,
}
