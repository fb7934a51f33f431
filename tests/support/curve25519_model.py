"""Curve25519 and Edwards25519 in plain integers, with the slow affine formulas."""

P = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
NEUTRAL = (0, 1)


def inverse(x):
    return pow(x, -1, P) if x % P else 0


def add(one, other):
    (x1, y1), (x2, y2) = one, other
    cross = D * x1 * x2 * y1 * y2
    x, y = (x1 * y2 + x2 * y1) * inverse(1 + cross), (y1 * y2 + x1 * x2) * inverse(1 - cross)
    return x % P, y % P


def multiply(scalar, point):
    total = NEUTRAL
    for bit in bin(scalar)[2:]:
        total = add(total, total)
        if bit == "1":
            total = add(total, point)
    return total


def point_at(y, sign=0):
    """None if no point has this y."""
    square = (y * y - 1) * inverse(D * y * y + 1) % P
    root = pow(square, (P + 3) // 8, P)
    for x in (root, root * pow(2, (P - 1) // 4, P) % P):
        if x * x % P == square:
            return (x if x % 2 == sign else -x % P), y
    return None


def encode(point):
    x, y = point
    return (y | x % 2 << 255).to_bytes(32, "little")


def ladder(scalar, u):
    """RFC 7748, section 5, for any scalar."""
    pair = [(1, 0), (u, 1)]
    for bit in map(int, bin(scalar)[2:]):
        (x2, z2), (x3, z3) = pair[bit], pair[1 - bit]
        pair[bit] = (
            (x2**2 - z2**2) ** 2 % P,
            4 * x2 * z2 * (x2**2 + 486662 * x2 * z2 + z2**2) % P,
        )
        pair[1 - bit] = (x2 * x3 - z2 * z3) ** 2 % P, u * (x2 * z3 - z2 * x3) ** 2 % P
    return pair[0][0] * inverse(pair[0][1]) % P


BASE = point_at(4 * inverse(5) % P)
# The point with y = 3 has the full order, 8 times ORDER.
SMALL_ORDER = [multiply(i, multiply(ORDER, point_at(3))) for i in range(8)]


def comb_table():
    """y + x, y - x and 2 d x y of the 16 sums of B, 2^64 B, 2^128 B and 2^192 B."""
    points = [NEUTRAL]
    for quarter in range(4):
        tooth = multiply(1 << 64 * quarter, BASE)
        points += [add(point, tooth) for point in points]
    return [
        [(y + x) % P for x, y in points],
        [(y - x) % P for x, y in points],
        [2 * D * x * y % P for x, y in points],
    ]


def edge_elements(limb_bits):
    """Values below 2^255 that stretch the carries of an arithmetic with such limbs."""
    small = [0, 1, 2, 18, 19, 20, 37, 38]
    bits = (limb_bits, 28, 32, (255 // limb_bits - 1) * limb_bits, 254)
    powers = [2**n - less for n in bits for less in (0, 1, 19)]
    return [
        *small,
        *(P - n for n in small),
        P + 1,
        P + 18,
        P // 2,
        P // 2 + 1,
        *powers,
        *(2**255 - n for n in powers),
    ]
