/* Scalar multiplication on Edwards25519. The formulas and their names are those of RFC 8032,
 * section 5.1.4, and hold for every point. */
#include <stdbool.h>

#include "common/secret.h"
#include "curve25519/constants.h"
#include "curve25519/portable.h"

/* Only an addition reads T, so it is left out before a doubling. */
static void finish(edwards_work *work, bool needs_t) {
    edwards_point *point = &work->point;
    pqrig_field_multiply(&point->x, &work->e, &work->f);
    pqrig_field_multiply(&point->y, &work->g, &work->h);
    pqrig_field_multiply(&point->z, &work->f, &work->g);
    if (needs_t) {
        pqrig_field_multiply(&point->t, &work->e, &work->h);
    }
}

static void double_point(edwards_work *work, bool needs_t) {
    field_element *x = &work->point.x, *y = &work->point.y, *z = &work->point.z;
    pqrig_field_add(&work->e, x, y);
    pqrig_field_square(&work->e, &work->e);
    pqrig_field_square(x, x); /* A */
    pqrig_field_square(y, y); /* B */
    pqrig_field_square(z, z);
    pqrig_field_add(z, z, z); /* C */
    pqrig_field_add(&work->h, x, y);
    pqrig_field_subtract(&work->e, &work->h, &work->e);
    pqrig_field_subtract(&work->g, x, y);
    pqrig_field_add(&work->f, z, &work->g);
    finish(work, needs_t);
}

/* If the addend's Z is not 1, the caller has multiplied the point's Z by it. */
static void add_point(edwards_work *work, const edwards_addend *addend, bool needs_t) {
    field_element *x = &work->point.x, *y = &work->point.y;
    field_element *z = &work->point.z, *t = &work->point.t;
    pqrig_field_subtract(&work->e, y, x);
    pqrig_field_add(y, y, x);
    pqrig_field_multiply(x, &work->e, &addend->difference); /* A */
    pqrig_field_multiply(y, y, &addend->sum);               /* B */
    pqrig_field_multiply(t, t, &addend->product);           /* C */
    pqrig_field_add(z, z, z);                               /* D */
    pqrig_field_subtract(&work->e, y, x);
    pqrig_field_subtract(&work->f, z, t);
    pqrig_field_add(&work->g, z, t);
    pqrig_field_add(&work->h, y, x);
    finish(work, needs_t);
}

static void set_neutral(edwards_point *point) {
    pqrig_field_set(&point->x, 0);
    pqrig_field_set(&point->y, 1);
    pqrig_field_set(&point->z, 1);
}

static void store_affine(edwards_affine *out, edwards_work *work) {
    edwards_point *point = &work->point;
    pqrig_field_invert(&point->z, &point->z, &work->spare);
    pqrig_field_multiply(&point->x, &point->x, &point->z);
    pqrig_field_multiply(&point->y, &point->y, &point->z);
    pqrig_field_store(&out->x, &point->x);
    pqrig_field_store(&out->y, &point->y);
}

/* Lim and Lee's comb (1994): one doubling serves a bit from each quarter of the scalar. */
static uint32_t teeth_at(const curve25519_number *scalar, unsigned position) {
    uint32_t teeth = 0;
    for (unsigned i = 0; i < EDWARDS_COMB_TEETH; i++) {
        teeth |= curve25519_bit(scalar, position + EDWARDS_COMB_SPACING * i) << i;
    }
    return teeth;
}

/* Reads the whole row, whichever entry it takes. */
static void choose(field_element *out, const curve25519_number row[EDWARDS_COMB_POINTS],
                   uint32_t index, curve25519_number *chosen) {
    uint32_t words[CURVE25519_WORDS] = {0};
    for (uint32_t n = 0; n < EDWARDS_COMB_POINTS; n++) {
        uint32_t mask = pqrig_mask_negative((int32_t)(pqrig_barrier(n ^ index) - 1));
        PQRIG_UNROLL(8)
        for (unsigned i = 0; i < CURVE25519_WORDS; i++) {
            words[i] |= row[n].words[i] & mask;
        }
    }
    PQRIG_UNROLL(8)
    for (unsigned i = 0; i < CURVE25519_WORDS; i++) {
        chosen->words[i] = words[i];
    }
    pqrig_field_load(out, chosen);
}

static void comb(edwards_work *work, const curve25519_number *scalar) {
    set_neutral(&work->point);
    for (unsigned position = EDWARDS_COMB_SPACING; position-- > 0;) {
        uint32_t teeth = teeth_at(scalar, position);
        choose(&work->addend.sum, pqrig_edwards_comb[0], teeth, &work->chosen);
        choose(&work->addend.difference, pqrig_edwards_comb[1], teeth, &work->chosen);
        choose(&work->addend.product, pqrig_edwards_comb[2], teeth, &work->chosen);
        double_point(work, true);
        add_point(work, &work->addend, false);
    }
}

void pqrig_curve25519_base_point(edwards_affine *point, const curve25519_number *scalar,
                                 void *work) {
    comb(work, scalar);
    store_affine(point, work);
    pqrig_wipe(work, sizeof(edwards_work));
}

/* RFC 7748, section 4.1: u = (1 + y) / (1 - y). */
void pqrig_curve25519_base_u(curve25519_number *u, const curve25519_number *scalar, void *area) {
    edwards_work *work = area;
    edwards_point *point = &work->point;
    comb(work, scalar);
    pqrig_field_add(&point->x, &point->z, &point->y);
    pqrig_field_subtract(&point->z, &point->z, &point->y);
    pqrig_field_invert(&point->z, &point->z, &work->spare);
    pqrig_field_multiply(&point->x, &point->x, &point->z);
    pqrig_field_store(u, &point->x);
    pqrig_wipe(work, sizeof *work);
}

static void to_addend(edwards_addend *out, const edwards_point *point) {
    pqrig_field_add(&out->sum, &point->y, &point->x);
    pqrig_field_subtract(&out->difference, &point->y, &point->x);
    pqrig_field_load(&out->product, &pqrig_edwards_two_d);
    pqrig_field_multiply(&out->product, &out->product, &point->t);
}

/* The point times 1, 3, 5 and so on. */
static void list_odd_multiples(combine_work *work, const edwards_affine *affine) {
    edwards_work *edwards = &work->edwards;
    edwards_point *point = &edwards->point;
    pqrig_field_load(&point->x, &affine->x);
    pqrig_field_load(&point->y, &affine->y);
    pqrig_field_set(&point->z, 1);
    pqrig_field_multiply(&point->t, &point->x, &point->y);
    for (unsigned i = 0; i < EDWARDS_ODD_MULTIPLES; i++) {
        if (i > 0) {
            add_point(edwards, &work->multiples[0].addend, true);
            add_point(edwards, &work->multiples[0].addend, true);
        }
        to_addend(&work->multiples[i].addend, point);
        work->multiples[i].z = point->z;
    }
}

/* k is read through a sliding window, and the comb for s shares the last 64 doublings. */
void pqrig_curve25519_combine(edwards_affine *point, const curve25519_number *s,
                              const curve25519_number *k, void *area) {
    combine_work *work = area;
    edwards_work *edwards = &work->edwards;
    list_odd_multiples(work, point);
    set_neutral(&edwards->point);
    uint32_t window = 0;
    unsigned window_end = 0;
    for (unsigned position = 255; position-- > 0;) {
        if (!window && curve25519_bit(k, position)) {
            window_end = position < EDWARDS_WINDOW_BITS ? 0 : position - EDWARDS_WINDOW_BITS + 1;
            while (!curve25519_bit(k, window_end)) {
                window_end++;
            }
            for (unsigned i = window_end; i <= position; i++) {
                window |= curve25519_bit(k, i) << (i - window_end);
            }
        }
        bool adds_multiple = window && position == window_end;
        uint32_t teeth = position < EDWARDS_COMB_SPACING ? teeth_at(s, position) : 0;
        double_point(edwards, adds_multiple || teeth);
        if (adds_multiple) {
            field_element *z = &edwards->point.z;
            pqrig_field_multiply(z, z, &work->multiples[window >> 1].z);
            add_point(edwards, &work->multiples[window >> 1].addend, teeth);
            window = 0;
        }
        if (teeth) {
            pqrig_field_load(&edwards->addend.sum, &pqrig_edwards_comb[0][teeth]);
            pqrig_field_load(&edwards->addend.difference, &pqrig_edwards_comb[1][teeth]);
            pqrig_field_load(&edwards->addend.product, &pqrig_edwards_comb[2][teeth]);
            add_point(edwards, &edwards->addend, false);
        }
    }
    store_affine(point, edwards);
}
