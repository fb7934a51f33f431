/* The portable backend's descriptors. */
#include "mldsa/portable.h"

#include "mldsa/mldsa.h"

static const mldsa_kernels kernels = {
    .permute = pqrig_keccak_permute,
    .expand_matrix = pqrig_mldsa_expand_matrix,
    .expand_secrets = pqrig_mldsa_expand_secrets,
    .expand_masks = pqrig_mldsa_expand_masks,
    .transform = pqrig_mldsa_transform,
    .multiply = pqrig_mldsa_multiply,
    .add_product = pqrig_mldsa_add_product,
    .pack = pqrig_mldsa_pack,
    .unpack = pqrig_mldsa_unpack,
    .round_key = pqrig_mldsa_round_key,
    .pack_high_bits = pqrig_mldsa_pack_high_bits,
    .exceeds = pqrig_mldsa_exceeds,
    .low_bits_exceed = pqrig_mldsa_low_bits_exceed,
    .make_hint = pqrig_mldsa_make_hint,
};

#define PORTABLE(...) MLDSA_SIGNER(kernels, pqrig_mldsa_load_public, __VA_ARGS__)
const pqrig_signer pqrig_mldsa_portable[3] = {MLDSA_SETS(PORTABLE)};
