#include "curve25519/portable.h"

#include "curve25519/schemes.h"

static void power(curve25519_number *number, void *work) {
    field_element element;
    pqrig_field_load(&element, number);
    pqrig_field_power(&element, &element, work);
    pqrig_field_store(number, &element);
}

static const curve25519_kernels kernels = {
    .ladder = pqrig_curve25519_ladder,
    .base_u = pqrig_curve25519_base_u,
    .base_point = pqrig_curve25519_base_point,
    .combine = pqrig_curve25519_combine,
    .power = power,
};

_Static_assert(sizeof(ladder_work) <= sizeof(edwards_work), "X25519 declares the larger area");

const pqrig_oneshot_kem pqrig_x25519_portable[1] = {X25519_ON(&kernels, sizeof(edwards_work))};
const pqrig_oneshot_signer pqrig_ed25519_portable[1] = {ED25519_ON(&kernels, sizeof(combine_work))};
