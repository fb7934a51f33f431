/* All that Python sees. cffi parses this file, so it has no guard, include or macro.
 * Nothing here checks a length: src/pqrig/schemes/binding.py does, and is the only caller. */

typedef struct pqrig_kem pqrig_kem;
typedef struct pqrig_signer pqrig_signer;

typedef struct {
    size_t seed, public_key, private_key;
    size_t output; /* a ciphertext, or the longest signature */
    size_t loaded_public, loaded_private;
} pqrig_sizes;

const char *pqrig_source_hash(void);
const char *pqrig_compiler(void);
const char *pqrig_flags(void);

/* NULL unless this build has the scheme on that backend and this CPU can run it. */
const pqrig_kem *pqrig_find_kem(const char *name, const char *backend);
const pqrig_signer *pqrig_find_signer(const char *name, const char *backend);
pqrig_sizes pqrig_kem_sizes(const pqrig_kem *kem);
pqrig_sizes pqrig_signer_sizes(const pqrig_signer *signer);

/* For timing the Keccak of an ML-KEM descriptor's backend: permutes 1 <= busy <= ways states. */
unsigned pqrig_keccak_ways(const pqrig_kem *mlkem);
void pqrig_keccak_repeat(const pqrig_kem *mlkem, unsigned busy, size_t times);
/* The same for all its sliced ways, of which it may have none. */
unsigned pqrig_keccak_sliced_ways(const pqrig_kem *mlkem);
void pqrig_keccak_repeat_sliced(const pqrig_kem *mlkem, uint16_t times);

/* A loaded key starts at the first aligned address of its memory, which its size allows for.
 * This is memory for a private one, or NULL. Freeing it wipes it. */
void *pqrig_key_new(size_t bytes);
void pqrig_key_free(void *key);

/* Whether each `bits`-wide field is below the modulus, for checking other libraries' keys.
 * `bits` is 3, 4, 12 or 14. The time does not depend on the fields. */
int pqrig_fields_below(const uint8_t *packed, size_t bytes, unsigned bits, unsigned modulus,
                       int is_big_endian);

/* The functions of common/scheme.h, each with the calling thread's work area. NULL seeds or
 * randomness are drawn from the operating system. `keys` takes seed || public key || private key.
 */
int pqrig_kem_generate(const pqrig_kem *kem, uint8_t *keys, void *loaded_private,
                       const uint8_t *seed);
int pqrig_kem_load_public(const pqrig_kem *kem, void *loaded_public, const uint8_t *public_key);
int pqrig_kem_load_private(const pqrig_kem *kem, void *loaded_private, const uint8_t *private_key);
/* `out` takes the secret, then the ciphertext. */
int pqrig_kem_encapsulate(const pqrig_kem *kem, uint8_t *out, const void *loaded_public,
                          const uint8_t *randomness);
int pqrig_kem_decapsulate(const pqrig_kem *kem, uint8_t *secret, const void *loaded_private,
                          const uint8_t *ciphertext);

int pqrig_signer_generate(const pqrig_signer *signer, uint8_t *keys, const uint8_t *seed);
int pqrig_signer_load_public(const pqrig_signer *signer, void *loaded_public,
                             const uint8_t *public_key);
int pqrig_signer_load_private(const pqrig_signer *signer, void *loaded_private, uint8_t *public_key,
                              const uint8_t *private_key);
/* Returns the signature's length, or a status negated. */
int pqrig_signer_sign(const pqrig_signer *signer, uint8_t *signature, const void *loaded_private,
                      const uint8_t *prefix, size_t prefix_bytes, const uint8_t *body,
                      size_t body_bytes, const uint8_t *randomness);
int pqrig_signer_verify(const pqrig_signer *signer, const void *loaded_public,
                        const uint8_t *signature, size_t signature_bytes, const uint8_t *prefix,
                        size_t prefix_bytes, const uint8_t *body, size_t body_bytes);

/* Items of any length: item i starts at offsets[i] and ends at offsets[i + 1], or if `offsets` is
 * NULL, all are `width` long. */
typedef struct {
    const uint8_t *data;
    const size_t *offsets;
    size_t width;
} pqrig_rows;

/* The functions of common/host/batch.h, on 1 or more threads. */
int pqrig_kem_generate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                            uint8_t *public_keys, uint8_t *private_keys, const uint8_t *seeds);
/* To `loaded_public`; or if that is NULL, to each of `public_keys`, with a status for each. */
int pqrig_kem_encapsulate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                               uint8_t *statuses, uint8_t *secrets, uint8_t *ciphertexts,
                               const void *loaded_public, const uint8_t *public_keys,
                               const uint8_t *randomness);
int pqrig_kem_decapsulate_many(const pqrig_kem *kem, size_t count, unsigned threads,
                               uint8_t *secrets, const void *loaded_private,
                               const uint8_t *ciphertexts);
int pqrig_signer_sign_many(const pqrig_signer *signer, size_t count, unsigned threads,
                           uint8_t *signatures, size_t *lengths, const void *loaded_private,
                           const uint8_t *prefix, size_t prefix_bytes, pqrig_rows messages,
                           const uint8_t *randomness);
/* An item's key is loaded_publics[i], or `loaded_public` if there is no such list; and where that
 * is NULL, its row of `public_keys`. */
void pqrig_signer_verify_many(const pqrig_signer *signer, size_t count, unsigned threads,
                              uint8_t *statuses, const void *loaded_public,
                              const void *const *loaded_publics, pqrig_rows public_keys,
                              pqrig_rows signatures, const uint8_t *prefix, size_t prefix_bytes,
                              pqrig_rows messages);

/* The functions of mldsa/piecewise.h. All sizes are zero unless the signer is ML-DSA. */
typedef struct {
    size_t challenge, response, responses, hint;
} pqrig_piece_sizes;
pqrig_piece_sizes pqrig_pieces_sizes(const pqrig_signer *signer);
/* A new state, for pqrig_key_free; or NULL. */
void *pqrig_pieces_start(const pqrig_signer *signer, const void *loaded_public);
/* The context is empty. */
void pqrig_pieces_message(void *state, const uint8_t *body, size_t body_bytes);
void pqrig_pieces_challenge(void *state, const uint8_t *c_tilde, const uint8_t *hint);
void pqrig_pieces_responses(void *state, unsigned first, unsigned count, const uint8_t *encoded);
int pqrig_pieces_finish(const void *state);
