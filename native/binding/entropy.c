#include "binding/entropy.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/random.h>

#include "common/bytes.h"
#include "common/secret.h"

static _Thread_local struct {
    size_t left;
    uint8_t bytes[PQRIG_POOL_BYTES];
} pool;

static bool is_emptied_by_fork;

/* The thread that forked is the only one in the child. */
static void empty_pool(void) {
    pqrig_wipe(&pool, sizeof pool);
}

__attribute__((constructor)) static void watch_forks(void) {
    is_emptied_by_fork = pthread_atfork(NULL, NULL, empty_pool) == 0;
}

int pqrig_draw(uint8_t *out, size_t bytes) {
    size_t done = 0;
#ifdef __linux__ /* one long call takes half the time, but a signal may cut it short */
    ssize_t got = bytes > 0 ? getrandom(out, bytes, 0) : 0;
    done = got > 0 ? (size_t)got : 0;
#endif
    for (; done < bytes; done += PQRIG_POOL_BYTES) {
        if (getentropy(out + done, pqrig_smaller(PQRIG_POOL_BYTES, bytes - done)) != 0) {
            return PQRIG_NO_RANDOMNESS;
        }
    }
    return PQRIG_OK;
}

int pqrig_draw_pooled(uint8_t *out, size_t bytes) {
    if (!is_emptied_by_fork) {
        return pqrig_draw(out, bytes);
    }
    if (pool.left < bytes) {
        if (pqrig_draw(pool.bytes, sizeof pool.bytes) != PQRIG_OK) {
            return PQRIG_NO_RANDOMNESS;
        }
        pool.left = sizeof pool.bytes;
    }
    pool.left -= bytes;
    pqrig_copy(out, pool.bytes + pool.left, bytes);
    pqrig_wipe(pool.bytes + pool.left, bytes);
    return PQRIG_OK;
}
