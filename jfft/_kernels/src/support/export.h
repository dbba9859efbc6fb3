// The library hides its symbols, except for the C functions that are marked with this.
#pragma once

#define JFFT_EXPORT extern "C" __attribute__((visibility("default")))
