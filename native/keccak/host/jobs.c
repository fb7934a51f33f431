/* Each way keeps a state of its own, in the standard's order, and the permutation interleaves
 * them on the way in and out. That costs it a few percent, and spares absorbing and squeezing
 * from knowing the width. */
#include "keccak/host/jobs.h"

#include "common/bytes.h"
#include "common/secret.h"

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(1), may_alias));

typedef struct {
    const pqrig_job *job;
    const pqrig_span *span; /* the one being absorbed; NULL once the input is padded */
    size_t progress;        /* bytes absorbed of that span, and then output made */
} way;

PQRIG_INLINE size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

PQRIG_INLINE void mix_in(uint8_t *state, const uint8_t *in, size_t bytes) {
    size_t i = 0;
    for (; i + 16 <= bytes; i += 16) {
        *(word_pair *)(state + i) ^= *(const word_pair *)(in + i);
    }
    if (bytes & 8) {
        uint64_t word = pqrig_load64(state + i) ^ pqrig_load64(in + i);
        pqrig_copy(state + i, &word, 8);
        i += 8;
    }
    PQRIG_UNROLL(1)
    for (; i < bytes; i++) {
        state[i] ^= (uint8_t)pqrig_barrier(in[i]); /* too few to be worth vectorising */
    }
}

/* The nonce, then the first bits of the padding. */
PQRIG_INLINE uint32_t ending(const pqrig_job *job) {
    return job->nonce | (uint32_t)PQRIG_KECCAK_SUFFIX(job->mode) << 8 * job->nonce_bytes;
}

/* Fills one block, and pads it if the input ends there. */
PQRIG_INLINE void absorb(way *way, uint8_t *state) {
    const pqrig_job *job = way->job;
    size_t rate = PQRIG_KECCAK_RATE(job->mode), position = 0, done = way->progress;
    for (const pqrig_span *span = way->span; span < job->in + 3; span++, done = 0) {
        if (span->bytes == done) {
            continue;
        }
        size_t step = smaller(span->bytes - done, rate - position);
        mix_in(state + position, span->data + done, step);
        position += step;
        if (position == rate) {
            way->span = span, way->progress = done + step;
            return;
        }
    }
    PQRIG_ASSERT(position + job->nonce_bytes < rate && job->nonce >> 8 * job->nonce_bytes == 0);
    uint32_t last = ending(job) ^ pqrig_load32(state + position);
    pqrig_copy(state + position, &last, sizeof last);
    state[rate - 1] ^= 0x80;
    way->span = NULL, way->progress = 0;
}

PQRIG_INLINE void clear(uint64_t *state) {
    PQRIG_UNROLL(13)
    for (size_t i = 0; i < PQRIG_KECCAK_LANES; i += 2) {
        *(volatile word_pair *)(state + i) = (word_pair){0}; /* memset starts up slowly */
    }
}

/* Most jobs are the stream of a 32-byte seed, whose block needs no mixing. */
PQRIG_INLINE void start(way *way, uint64_t *state, const pqrig_job *job) {
    clear(state);
    way->job = job, way->span = job->in, way->progress = 0;
    if (job->in[0].bytes == 32 && (job->in[1].bytes | job->in[2].bytes) == 0) {
        pqrig_copy(state, job->in[0].data, 32);
        state[4] = ending(job);
        state[PQRIG_KECCAK_RATE(job->mode) / 8 - 1] = UINT64_C(1) << 63;
        way->span = NULL;
    }
}

/* Takes the block that a permutation gave, and says whether the job has ended. */
PQRIG_INLINE bool squeeze(way *way, const uint8_t *block) {
    const pqrig_job *job = way->job;
    if (job->sample != NULL) {
        way->progress = job->sample(job->out, way->progress, block);
    } else {
        size_t step = smaller(PQRIG_KECCAK_RATE(job->mode), job->wanted - way->progress);
        pqrig_copy((uint8_t *)job->out + way->progress, block, step);
        way->progress += step;
    }
    return way->progress >= job->wanted;
}

/* The first job of the next chain, which the caller takes whole. */
PQRIG_INLINE const pqrig_job *take_chain(const pqrig_job **next, const pqrig_job *end) {
    const pqrig_job *first = *next;
    do {
        ++*next;
    } while (*next < end && (*next)->is_chained);
    return first;
}

void pqrig_run_jobs(const pqrig_keccak *keccak, const pqrig_job *jobs, size_t count) {
    _Alignas(64) uint64_t storage[PQRIG_MAX_WAYS][PQRIG_STATE_WORDS];
    uint64_t *states[PQRIG_MAX_WAYS]; /* the busy ones come first */
    way ways[PQRIG_MAX_WAYS];
    const pqrig_job *next = jobs, *end = jobs + count;
    unsigned busy = 0;
    for (unsigned w = 0; w < keccak->ways; w++) {
        states[w] = storage[w];
        if (next < end) {
            start(&ways[w], states[w], take_chain(&next, end));
            busy++;
        }
    }
    const unsigned used = busy;
    while (busy > 0) {
        for (unsigned w = 0; w < busy; w++) {
            if (ways[w].span != NULL) {
                absorb(&ways[w], (uint8_t *)states[w]);
            }
        }
        if (busy == 1) {
            keccak->permute(states[0]);
        } else {
            keccak->permute_ways(states, busy);
        }
        for (unsigned w = busy; w-- > 0;) {
            uint64_t *state = states[w];
            if (ways[w].span != NULL || !squeeze(&ways[w], (const uint8_t *)state)) {
                continue;
            }
            const pqrig_job *following = ways[w].job + 1;
            if (following < end && following->is_chained) {
                start(&ways[w], state, following);
            } else if (next < end) {
                start(&ways[w], state, take_chain(&next, end));
            } else {
                busy--;
                ways[w] = ways[busy], states[w] = states[busy], states[busy] = state;
            }
        }
    }
    pqrig_wipe(storage, used * sizeof *storage);
}
