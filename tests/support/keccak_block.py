"""The Keccak block's registers, for the benches of every block that reads its sponge."""

BASE = 0x2_0000
START, DATA, FINISH = BASE, BASE + 0x10, BASE + 0x14
MODES = {"shake_128": 0, "shake_256": 1, "sha3_256": 2, "sha3_512": 3}


def absorb(block, data):
    whole, rest = divmod(len(data), 4)
    block.write(DATA, data[: 4 * whole], step=0)
    if rest:
        block.write(BASE + 4 * rest, data[4 * whole :].ljust(4, b"\xa5"))


def seed(block, mode, *pieces):
    """Hash the pieces, and leave the output to the bus or to a sampler."""
    block.write(START, MODES[mode])
    for piece in pieces:
        absorb(block, piece)
    block.write(FINISH, 0)


def squeeze(block, size):
    return block.read_bytes(DATA, size, step=0)
