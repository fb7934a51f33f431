// Clocks one Verilated block for tests/support/rtl.py, and masters its bus if it has one.

#include <cstdint>
#include <random>

#include "Vblock.h"

struct Bench {
    VerilatedContext context;
    Vblock *block;
    std::mt19937 random;
    uint64_t cycles = 0;
};

extern "C" {

// Registers and memories start with random contents, so that a missing reset shows.
Bench *bench_open(uint32_t seed) {
    Bench *bench = new Bench;
    bench->random.seed(seed);
    bench->context.randReset(2);
    bench->context.randSeed(seed % INT32_MAX + 1);
    bench->block = new Vblock(&bench->context);
    return bench;
}

void bench_close(Bench *bench) {
    Verilated::threadContextp(&bench->context);
    delete bench->block;
    delete bench;
}

void *bench_port(Bench *bench, int wanted) {
    int index = 0;
#define PORT(name)                                                                                 \
    if (index++ == wanted)                                                                         \
        return &bench->block->name;
#include "ports.h"
    return nullptr;
}

uint64_t bench_cycles(Bench *bench) {
    return bench->cycles;
}

void bench_settle(Bench *bench) {
#ifdef HAS_CLOCK
    bench->block->clk_i = 0;
#endif
    bench->block->eval();
}

static void rise(Bench *bench) {
#ifdef HAS_CLOCK
    bench->block->clk_i = 1;
#endif
    bench->block->eval();
    bench->cycles++;
}

void bench_tick(Bench *bench, uint64_t cycles) {
    while (cycles--) {
        bench_settle(bench);
        rise(bench);
    }
}

#ifdef ADDRESS_MASK
// Returns the number of words moved, which is short if one took more than `patience` cycles.
size_t bench_transfer(Bench *bench, bool is_write, uint32_t address, uint32_t step, uint32_t *words,
                      size_t count, uint32_t gap_percent, uint64_t patience) {
    Vblock &block = *bench->block;
    size_t moved = 0;
    uint64_t waited = 0;
    bool is_data_due = false;
    while (moved < count && waited <= patience) {
        // A request stays up until it is granted. Between requests the other lines carry noise.
        block.req_i = waited > 0 || bench->random() % 100 >= gap_percent;
        block.we_i = block.req_i ? is_write : bench->random() & 1;
        block.addr_i = (block.req_i ? address + moved * step : bench->random()) & ADDRESS_MASK;
        if (waited == 0) {
            block.wdata_i = block.req_i && is_write ? words[moved] : bench->random();
        }
        bench_settle(bench);
        if (is_data_due) {
            words[moved - 1] = block.rdata_o;
        }
        const bool is_granted = block.req_i && block.gnt_o;
        is_data_due = is_granted && !is_write;
        waited = block.req_i && !is_granted ? waited + 1 : 0;
        moved += is_granted;
        rise(bench);
    }
    block.req_i = 0;
    block.addr_i = bench->random() & ADDRESS_MASK;
    bench_settle(bench);
    if (is_data_due) {
        words[moved - 1] = block.rdata_o;
    }
    return moved;
}
#endif
}
