/* Links the portable curve into a library, whose exported routines the tests call directly. */
#include "curve25519/portable.h"
#include "curve25519/schemes.h"

const size_t probe_work_bytes = sizeof(ed25519_work) + sizeof(combine_work);
const void *const probe_schemes[] = {pqrig_x25519_portable, pqrig_ed25519_portable};
