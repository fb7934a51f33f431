/* Tables whose entries the compiler works out: F(index, ...) for consecutive indices from `i`. */
#ifndef PQRIG_COMMON_X86_REPEAT_H
#define PQRIG_COMMON_X86_REPEAT_H

#define REPEAT2(F, i, ...) F((i), __VA_ARGS__), F((i + 1), __VA_ARGS__)
#define REPEAT4(F, i, ...) REPEAT2(F, i, __VA_ARGS__), REPEAT2(F, i + 2, __VA_ARGS__)
#define REPEAT8(F, i, ...) REPEAT4(F, i, __VA_ARGS__), REPEAT4(F, i + 4, __VA_ARGS__)
#define REPEAT16(F, i, ...) REPEAT8(F, i, __VA_ARGS__), REPEAT8(F, i + 8, __VA_ARGS__)
#define REPEAT32(F, i, ...) REPEAT16(F, i, __VA_ARGS__), REPEAT16(F, i + 16, __VA_ARGS__)
#define REPEAT64(F, i, ...) REPEAT32(F, i, __VA_ARGS__), REPEAT32(F, i + 32, __VA_ARGS__)
#define REPEAT128(F, i, ...) REPEAT64(F, i, __VA_ARGS__), REPEAT64(F, i + 64, __VA_ARGS__)

#endif
