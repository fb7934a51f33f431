/* What a kernel returns. Zero is success; src/pqrig/schemes/binding.py words the others. */
#ifndef PQRIG_COMMON_STATUS_H
#define PQRIG_COMMON_STATUS_H

enum {
    PQRIG_OK = 0,
    PQRIG_BAD_COEFFICIENT = 1,     /* a key holds a coefficient outside its range */
    PQRIG_INCONSISTENT_KEY = 2,    /* the parts of a private key do not belong together */
    PQRIG_BAD_HEADER = 3,          /* the first byte names another object or parameter set */
    PQRIG_MALFORMED_SIGNATURE = 4, /* not the one valid encoding of any signature */
    PQRIG_WRONG_SIGNATURE = 5,     /* well formed, but not by this key on this message */
    PQRIG_NO_RANDOMNESS = 6,       /* the operating system gave none; never from a kernel */
    PQRIG_BAD_POINT = 7,           /* on boards: no usable point of the curve */
};

#endif
