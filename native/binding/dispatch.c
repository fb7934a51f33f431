/* Finds a scheme by name and backend. Compiled for the baseline CPU, since it is the CPU test. */
#include <stdbool.h>
#include <string.h>

#include "binding/module.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *name;
    bool (*is_usable)(void);
    struct {
        const pqrig_kem *sets;
        size_t count;
    } kems[2];
    struct {
        const pqrig_signer *sets;
        size_t count;
    } signers[2];
} backend;

#define FAMILY(sets) {sets, COUNT(sets)}

static bool always(void) {
    return true;
}

#ifdef __x86_64__
/* The "avx2" test includes the operating system's support for the wider registers. */
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

/* Ice Lake, Zen 4 and later. The first AVX-512 CPUs lack the byte permutations. */
static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512bitalg");
}
#endif

static const backend backends[] = {
    {"portable",
     always,
     {FAMILY(pqrig_mlkem_portable), FAMILY(pqrig_saber_portable)},
     {FAMILY(pqrig_mldsa_portable), FAMILY(pqrig_falcon_portable)}},
#ifdef __x86_64__
    {"avx2",
     has_avx2,
     {FAMILY(pqrig_mlkem_avx2), FAMILY(pqrig_saber_avx2)},
     {FAMILY(pqrig_mldsa_avx2), FAMILY(pqrig_falcon_avx2)}},
    {"avx512",
     has_avx512,
     {FAMILY(pqrig_mlkem_avx512), FAMILY(pqrig_saber_avx512)},
     {FAMILY(pqrig_mldsa_avx512)}},
#endif
#ifdef __aarch64__
    {"neon", always, {FAMILY(pqrig_mlkem_neon)}, {FAMILY(pqrig_mldsa_neon)}},
#endif
};

static const backend *find_backend(const char *name) {
    for (size_t i = 0; i < COUNT(backends); i++) {
        if (strcmp(backends[i].name, name) == 0 && backends[i].is_usable()) {
            return &backends[i];
        }
    }
    return NULL;
}

const pqrig_kem *pqrig_find_kem(const char *name, const char *backend_name) {
    const backend *found = find_backend(backend_name);
    for (size_t family = 0; found && family < COUNT(found->kems); family++) {
        for (size_t i = 0; i < found->kems[family].count; i++) {
            const pqrig_kem *kem = &found->kems[family].sets[i];
            if (strcmp(kem->name, name) == 0 && kem->work_bytes <= PQRIG_HOST_WORK_BYTES) {
                return kem;
            }
        }
    }
    return NULL;
}

const pqrig_signer *pqrig_find_signer(const char *name, const char *backend_name) {
    const backend *found = find_backend(backend_name);
    for (size_t family = 0; found && family < COUNT(found->signers); family++) {
        for (size_t i = 0; i < found->signers[family].count; i++) {
            const pqrig_signer *signer = &found->signers[family].sets[i];
            if (strcmp(signer->name, name) == 0 && signer->work_bytes <= PQRIG_HOST_WORK_BYTES) {
                return signer;
            }
        }
    }
    return NULL;
}

/* In the order of a backend's families. The portable backend has one way, so it loops. */
static const pqrig_kem_batch *const kem_batches[] = {&pqrig_mlkem_batch, &pqrig_saber_batch};
static const pqrig_signer_batch *const signer_batches[] = {&pqrig_mldsa_batch, &pqrig_signer_loop};

const pqrig_kem_batch *pqrig_batch_of_kem(const pqrig_kem *kem) {
    for (const backend *b = backends; b < backends + COUNT(backends); b++) {
        for (size_t family = 0; family < COUNT(b->kems); family++) {
            if (b->kems[family].count && b->kems[family].sets->kernels == kem->kernels) {
                return b == backends ? &pqrig_kem_loop : kem_batches[family];
            }
        }
    }
    return &pqrig_kem_loop;
}

const pqrig_signer_batch *pqrig_batch_of_signer(const pqrig_signer *signer) {
    for (const backend *b = backends; b < backends + COUNT(backends); b++) {
        for (size_t family = 0; family < COUNT(b->signers); family++) {
            if (b->signers[family].count && b->signers[family].sets->kernels == signer->kernels) {
                return b == backends ? &pqrig_signer_loop : signer_batches[family];
            }
        }
    }
    return &pqrig_signer_loop;
}
