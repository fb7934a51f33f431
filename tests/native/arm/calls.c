/* Stands in for Python: finds a scheme on the `neon` backend, and calls it.
 *
 * A line of input is an operation, a scheme, and byte strings in hex after an "x". A line of output
 * is what it gave, or "refused". */
#include "binding/module.h"
#include "family.h"

typedef struct {
    uint8_t *data;
    size_t bytes;
} string;

static string take(void) {
    const char *hex = strtok(NULL, " \n") + 1;
    string s = {unaligned(strlen(hex) / 2), strlen(hex) / 2};
    for (size_t i = 0; i < s.bytes; i++) {
        s.data[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    }
    return s;
}

static void put(const uint8_t *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        putchar("0123456789abcdef"[data[i] >> 4]), putchar("0123456789abcdef"[data[i] & 15]);
    }
}

static _Alignas(PQRIG_ALIGNMENT) uint8_t work[PQRIG_HOST_WORK_BYTES];

static int call_kem(const pqrig_kem *kem, const char *operation) {
    uint8_t *public = unaligned(kem->public_key_bytes), *secret = unaligned(PQRIG_SECRET_BYTES);
    string key = take();
    CHECK(pqrig_batch_of_kem(kem) == &pqrig_mlkem_batch);
    if (strcmp(operation, "keygen") == 0) {
        uint8_t *private = unaligned(kem->private_key_bytes);
        void *loaded = aligned(kem->loaded_private_bytes);
        CHECK(kem->generate(kem, public, private, loaded, key.data, work) == 0);
        put(public, kem->public_key_bytes), put(private, kem->private_key_bytes);
    } else if (strcmp(operation, "encaps") == 0) {
        uint8_t *ciphertext = unaligned(kem->ciphertext_bytes);
        void *loaded = aligned(kem->loaded_public_bytes);
        if (key.bytes != kem->public_key_bytes || kem->load_public(kem, loaded, key.data, work)) {
            return 1;
        }
        CHECK(kem->encapsulate(kem, secret, ciphertext, loaded, take().data, work) == 0);
        put(secret, PQRIG_SECRET_BYTES), put(ciphertext, kem->ciphertext_bytes);
    } else {
        void *loaded = aligned(kem->loaded_private_bytes);
        CHECK(kem->load_private(kem, loaded, public, key.data, work) == 0);
        CHECK(kem->decapsulate(kem, secret, loaded, take().data, work) == 0);
        put(secret, PQRIG_SECRET_BYTES);
    }
    return 0;
}

static int call_signer(const pqrig_signer *signer, const char *operation) {
    uint8_t *public = unaligned(signer->public_key_bytes);
    string key = take();
    CHECK(pqrig_batch_of_signer(signer) == &pqrig_mldsa_batch);
    if (strcmp(operation, "keygen") == 0) {
        uint8_t *private = unaligned(signer->private_key_bytes);
        CHECK(signer->generate(signer, public, private, key.data, work) == 0);
        put(public, signer->public_key_bytes), put(private, signer->private_key_bytes);
        return 0;
    }
    string body = take(), last = take();
    pqrig_message message = {body.data, 0, body.data, body.bytes};
    if (strcmp(operation, "sign") == 0) {
        uint8_t *signature = unaligned(signer->signature_bytes);
        void *loaded = aligned(signer->loaded_private_bytes);
        size_t bytes;
        CHECK(signer->load_private(signer, loaded, public, key.data, work) == 0);
        CHECK(signer->sign(signer, signature, &bytes, loaded, &message, last.data, work) == 0);
        put(signature, bytes);
        return 0;
    }
    void *loaded = aligned(signer->loaded_public_bytes);
    CHECK(signer->load_public(signer, loaded, key.data, work) == 0);
    return signer->verify(signer, loaded, last.data, last.bytes, &message, work);
}

int main(void) {
    static char line[1 << 16];
    for (; fgets(line, sizeof line, stdin); free_all()) {
        const char *operation = strtok(line, " "), *name = strtok(NULL, " ");
        const pqrig_kem *kem = pqrig_find_kem(name, "neon");
        const pqrig_signer *signer = pqrig_find_signer(name, "neon");
        CHECK(kem || signer);
        puts((kem ? call_kem(kem, operation) : call_signer(signer, operation)) ? "refused" : "");
    }
}
