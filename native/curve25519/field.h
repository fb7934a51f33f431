/* Arithmetic modulo p = 2^255 - 19, in constant time. An output may be one of the inputs. */
#ifndef PQRIG_CURVE25519_FIELD_H
#define PQRIG_CURVE25519_FIELD_H

#include "curve25519/limbs.h"

/* Every routine takes and gives limbs below 2^26, the last below 2^21 + 2^6: so less than 2 p. */
typedef struct {
    uint32_t limbs[CURVE25519_LIMBS];
} field_element;

typedef struct {
    field_element a, b, c, cube;
} field_power_work;

/* Ignores bit 255, and takes values from p upwards as well. */
void pqrig_field_load(field_element *out, const curve25519_number *in);
/* The one value below p. */
void pqrig_field_store(curve25519_number *out, const field_element *in);
/* value < 2^26. */
void pqrig_field_set(field_element *out, uint32_t value);
void pqrig_field_swap_if(field_element *a, field_element *b, uint32_t mask);

void pqrig_field_add(field_element *out, const field_element *a, const field_element *b);
void pqrig_field_subtract(field_element *out, const field_element *a, const field_element *b);
void pqrig_field_negate(field_element *out, const field_element *a);
void pqrig_field_multiply(field_element *out, const field_element *a, const field_element *b);
void pqrig_field_square(field_element *out, const field_element *a);
/* factor < 2^20. */
void pqrig_field_scale(field_element *out, const field_element *a, uint32_t factor);

/* a^((p - 5) / 8), from which square roots are made. */
void pqrig_field_power(field_element *out, const field_element *a, field_power_work *work);
/* 1 / a, or 0 for 0. */
void pqrig_field_invert(field_element *out, const field_element *a, field_power_work *work);

#endif
