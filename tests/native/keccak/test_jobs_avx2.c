#include "jobs.h"
#include "keccak/x86/keccak_avx2.h"

int main(void) {
    check_jobs(&pqrig_keccak_avx2);
}
