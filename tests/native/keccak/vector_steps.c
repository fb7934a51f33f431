#include "jobs.h"

extern const pqrig_keccak ON_VECTOR(pqrig_keccak);

int main(void) {
    check_jobs(&ON_VECTOR(pqrig_keccak));
}
