// Clocks the Verilated system, with its UART on standard input and output.
//
//     pqrig-rtl [--never-rest] [IMAGE]
//
// With no image it waits in the boot loader. No cycle passes while the system waits for the host,
// and an accelerator gets its clock only from an operation's first access to it until that wait.
// Neither changes a count, which a test checks with --never-rest.

#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "Vsystem.h"
#include "Vsystem___024root.h"

namespace {

constexpr int kFrameBits = 10;
constexpr int kFrameCycles = kFrameBits * UART_DIVIDER;
constexpr uint32_t kCyclesBetweenPolls = 1 << 16;
constexpr int kSettlingCycles = 16; // from a stop bit until the system has acted on its byte

// The host's end of the line into the system. It holds back while the UART's queue is half full.
class Sender {
  public:
    bool is_idle() const {
        return next_ == end_ && cycle_ == kFrameCycles;
    }

    // Ends the program when the input does.
    void refill(int timeout_ms) {
        pollfd input = {STDIN_FILENO, static_cast<short>(next_ == end_ ? POLLIN : 0), 0};
        if (poll(&input, 1, timeout_ms) <= 0) {
            return;
        }
        if (next_ != end_) {
            if (input.revents & POLLHUP) {
                exit(0);
            }
            return;
        }
        const ssize_t count = read(STDIN_FILENO, bytes_, sizeof bytes_);
        if (count <= 0) {
            exit(0);
        }
        next_ = bytes_;
        end_ = bytes_ + count;
    }

    bool level(bool has_room) {
        if (cycle_ == kFrameCycles) {
            if (next_ == end_ || !has_room) {
                return true;
            }
            frame_ = 1u << (kFrameBits - 1) | *next_++ << 1;
            cycle_ = 0;
        }
        return frame_ >> (cycle_++ / UART_DIVIDER) & 1;
    }

  private:
    uint8_t bytes_[4096], *next_ = bytes_, *end_ = bytes_;
    unsigned frame_ = 0;
    int cycle_ = kFrameCycles;
};

// The host's end of the line out of the system.
class Receiver {
  public:
    void sample(bool level) {
        if (cycle_ == 0 && level) {
            return;
        }
        if (cycle_ % UART_DIVIDER == UART_DIVIDER / 2) {
            frame_ = frame_ >> 1 | level << 9;
        }
        if (++cycle_ < kFrameCycles) {
            return;
        }
        cycle_ = 0;
        const uint8_t byte = frame_ >> 1;
        putchar(byte);
        if (byte == 0) {
            fflush(stdout); // a frame has ended
        }
    }

  private:
    unsigned frame_ = 0;
    int cycle_ = 0;
};

void preload(Vsystem &system, const char *path) {
    auto &words = system.rootp->system__DOT__u_ram__DOT__words;
    FILE *file = fopen(path, "rb");
    if (!file || fread(&words[0], 1, sizeof words, file) == 0) {
        fprintf(stderr, "cannot read the image %s\n", path);
        exit(1);
    }
    fclose(file);
    system.preloaded_i = 1;
}

void tick(Vsystem &system, bool with_ecc, bool with_lattice) {
    system.clk_i = system.ecc_clk_i = system.lattice_clk_i = 0;
    system.eval();
    system.clk_i = 1;
    system.ecc_clk_i = with_ecc;
    system.lattice_clk_i = with_lattice;
    system.eval();
}

} // namespace

int main(int argc, char **argv) {
    const bool never_rests = argc > 1 && strcmp(argv[1], "--never-rest") == 0;
    Vsystem system;
    if (argc > 1 + never_rests) {
        preload(system, argv[1 + never_rests]);
    }
    system.uart_rx_i = 1;
    for (bool level : {true, false, false}) {
        system.rst_ni = level;
        tick(system, true, true);
    }
    system.rst_ni = 1;

    Sender sender;
    Receiver receiver;
    bool with_ecc = true, with_lattice = true;
    int quiet_cycles = 0;
    for (uint32_t cycle = 1;; cycle++) {
        quiet_cycles = system.waits_for_host_o && sender.is_idle() ? quiet_cycles + 1 : 0;
        if (quiet_cycles > kSettlingCycles) {
            fflush(stdout);
            sender.refill(-1);
            with_ecc = with_lattice = never_rests;
        } else if (cycle % kCyclesBetweenPolls == 0) {
            fflush(stdout);
            sender.refill(0);
        }
        with_ecc |= system.uses_ecc_o || !system.running_o;
        with_lattice |= system.uses_lattice_o || !system.running_o;
        system.uart_rx_i = sender.level(system.rx_has_room_o);
        tick(system, with_ecc, with_lattice);
        receiver.sample(system.uart_tx_o);
    }
}
