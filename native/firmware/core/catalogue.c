#include "firmware/core/catalogue.h"

#include "firmware/core/protocol.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const pqrig_family families[] = {
    {"portable", "fast", COUNT(pqrig_mlkem_fast), pqrig_mlkem_fast, NULL},
    {"portable", "small", COUNT(pqrig_mlkem_small), pqrig_mlkem_small, NULL},
    {"portable", "fast", COUNT(pqrig_saber_fast), pqrig_saber_fast, NULL},
    {"portable", "small", COUNT(pqrig_saber_small), pqrig_saber_small, NULL},
    {"portable", "fast", COUNT(pqrig_mldsa_fast), NULL, pqrig_mldsa_fast},
    {"portable", "small", COUNT(pqrig_mldsa_small), NULL, pqrig_mldsa_small},
    /* These have no matrix to stream, so the same code serves both profiles. */
    {"portable", "fast", COUNT(pqrig_falcon_verifiers), NULL, pqrig_falcon_verifiers},
    {"portable", "small", COUNT(pqrig_falcon_verifiers), NULL, pqrig_falcon_verifiers},
    {"portable", "fast", COUNT(pqrig_x25519_portable), pqrig_x25519_portable, NULL},
    {"portable", "small", COUNT(pqrig_x25519_portable), pqrig_x25519_portable, NULL},
    {"portable", "fast", COUNT(pqrig_ed25519_portable), NULL, pqrig_ed25519_portable},
    {"portable", "small", COUNT(pqrig_ed25519_portable), NULL, pqrig_ed25519_portable},
};

static pqrig_entry kem_entry(const pqrig_oneshot_kem *kem) {
    return (pqrig_entry){
        .name = kem->name,
        .operations = 1u << PQRIG_KEYGEN | 1u << PQRIG_ENCAPS | 1u << PQRIG_DECAPS,
        .work_bytes = kem->work_bytes,
        .kem = kem,
    };
}

static pqrig_entry signer_entry(const pqrig_oneshot_signer *signer) {
    return (pqrig_entry){
        .name = signer->name,
        .operations = (signer->generate ? 1u << PQRIG_KEYGEN : 0) |
                      (signer->sign ? 1u << PQRIG_SIGN : 0) | 1u << PQRIG_VERIFY,
        .work_bytes = signer->work_bytes,
        .signer = signer,
    };
}

/* NULL past the last one. */
static const pqrig_family *family_at(size_t position) {
    if (position < COUNT(families)) {
        return &families[position];
    }
#ifdef PQRIG_HAS_ACCELERATORS
    extern const pqrig_family pqrig_accelerated_start[], pqrig_accelerated_end[];
    const pqrig_family *family = &pqrig_accelerated_start[position - COUNT(families)];
    if ((uintptr_t)family < (uintptr_t)pqrig_accelerated_end) {
        return family;
    }
#endif
    return NULL;
}

bool pqrig_catalogue_entry(pqrig_entry *entry, size_t index) {
    const pqrig_family *f;
    for (size_t position = 0; (f = family_at(position)); position++) {
        if (index < f->count) {
            *entry = f->kems ? kem_entry(&f->kems[index]) : signer_entry(&f->signers[index]);
            entry->backend = f->backend;
            entry->profile = f->profile;
            return true;
        }
        index -= f->count;
    }
    return false;
}
