#include "common/arm/lanes_neon.h"

enum { A = 0x03020100, B = 0x07060504, C = 0x0B0A0908, D = 0x0F0E0D0C };

const uint32_t pqrig_kept_lanes[16][4] = {
    {0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
    {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D},
};
