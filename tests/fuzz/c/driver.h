/* The loop and the mutations of every C target: PROGRAM SEED FIRST COUNT
 *
 * An input depends only on the seed and its number, so a failure is repeated with a COUNT of 1.
 * The output is one line for each route and outcome, with the number of inputs that had it. */
#ifndef PQRIG_TESTS_FUZZ_DRIVER_H
#define PQRIG_TESTS_FUZZ_DRIVER_H

#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <unistd.h>

#include "family.h"

enum { HANG_CPU_S = 20, OUTCOMES = 16 };

/* One way into the code. `attempt` makes an input, checks what comes of it, and gives the outcome's
 * number. Routes are drawn in proportion to `weight`, which is low for the slow ones. */
typedef struct {
    const char *name;
    unsigned weight;
    int (*attempt)(void);
} route;

static const char *const STATUSES[OUTCOMES] = {
    [PQRIG_OK] = "accepted",
    [PQRIG_BAD_COEFFICIENT] = "bad coefficient",
    [PQRIG_INCONSISTENT_KEY] = "inconsistent key",
    [PQRIG_BAD_HEADER] = "bad header",
    [PQRIG_MALFORMED_SIGNATURE] = "malformed signature",
    [PQRIG_WRONG_SIGNATURE] = "wrong signature",
    [PQRIG_BAD_POINT] = "bad point",
};

static inline size_t below(size_t bound) {
    return random_word() % bound;
}

static inline bool one_in(size_t odds) {
    return below(odds) == 0;
}

/* Headers, hashes, hints and padding are at the two ends. */
static inline size_t somewhere(size_t bytes) {
    size_t near = below(bytes < 96 ? bytes : 96);
    size_t places[] = {0, near, bytes - 1 - near, bytes - 1 - near, below(bytes), below(bytes)};
    return places[below(COUNT(places))];
}

static inline void edit(uint8_t *data, size_t bytes) {
    size_t at = somewhere(bytes), run = 1 + below(one_in(8) ? bytes : 8);
    run = run < bytes - at ? run : bytes - at;
    switch (below(7)) {
    case 0:
    case 1:
        data[at] ^= 1 << below(8);
        break;
    case 2:
        data[at] += below(9) - 4;
        break;
    case 3:
        memset(data + at, one_in(2) ? 0x00 : 0xFF, run);
        break;
    case 4:
        memset(data + at, (int)below(256), run);
        break;
    case 5:
        memmove(data + at, data + below(bytes - run + 1), run);
        break;
    default:
        random_fill(data + at, run);
    }
}

/* Usually one edit; sometimes none, or several. */
static inline void mutate(uint8_t *data, size_t bytes) {
    for (size_t edits = one_in(4) ? below(9) : 1; bytes > 0 && edits > 0; edits--) {
        edit(data, bytes);
    }
}

/* A changed copy of `bytes` bytes in exactly `length`, at an odd address, until free_after. */
static inline uint8_t *resized(const uint8_t *data, size_t bytes, size_t length) {
    uint8_t *copy = (uint8_t *)aligned(length + 1) + 1;
    memcpy(copy, data, length < bytes ? length : bytes);
    if (length == bytes || one_in(2)) {
        mutate(copy, length);
    }
    return copy;
}

static inline uint8_t *mutated(const uint8_t *data, size_t bytes) {
    return resized(data, bytes, bytes);
}

static inline size_t some_length(size_t bytes) {
    size_t others[] = {bytes + 4 - below(9), below(64), below(2 * bytes)};
    return one_in(8) ? others[below(COUNT(others))] : bytes;
}

static char failure[64];

static void say_which_input(void) {
    (void)!write(STDERR_FILENO, failure, strlen(failure));
}

static void stop(int signal_number) {
    if (signal_number == SIGVTALRM) {
        (void)!write(STDERR_FILENO, "hang\n", 5);
    }
    say_which_input();
    _exit(1);
}

/* The small quarantine keeps freed inputs in the cache. No kernel frees anything. */
const char *__asan_default_options(void) {
    return "abort_on_error=1:quarantine_size_mb=1:malloc_context_size=0:detect_leaks=0";
}

const char *__ubsan_default_options(void) {
    return "abort_on_error=1";
}

static inline int fuzz(int argc, char **argv, const route *routes, size_t route_count,
                       const char *const outcomes[OUTCOMES]) {
    CHECK(argc == 4);
    unsigned long seed = strtoul(argv[1], NULL, 10), first = strtoul(argv[2], NULL, 10);
    unsigned long end = first + strtoul(argv[3], NULL, 10);
    unsigned long (*tally)[OUTCOMES] = calloc(route_count, sizeof *tally);
    size_t total_weight = 0, kept = allocation_count;
    for (size_t i = 0; i < route_count; i++) {
        total_weight += routes[i].weight;
    }
    atexit(say_which_input);
    signal(SIGABRT, stop);
    signal(SIGVTALRM, stop);

    for (unsigned long input = first; input < end; input++) {
        snprintf(failure, sizeof failure, "at input %lu of seed %lu\n", input, seed);
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = HANG_CPU_S}, NULL);
        random_state = (uint64_t)seed << 40 ^ input;
        random_state = random_word();
        size_t i = 0;
        for (size_t drawn = below(total_weight); drawn >= routes[i].weight; i++) {
            drawn -= routes[i].weight;
        }
        int outcome = routes[i].attempt();
        CHECK(outcome >= 0 && outcome < OUTCOMES && outcomes[outcome]);
        tally[i][outcome]++;
        free_after(kept);
    }
    failure[0] = '\0';
    for (size_t i = 0; i < route_count; i++) {
        for (size_t outcome = 0; outcome < OUTCOMES; outcome++) {
            if (tally[i][outcome]) {
                printf("%lu\t%s: %s\n", tally[i][outcome], routes[i].name, outcomes[outcome]);
            }
        }
    }
    return 0;
}

#endif
