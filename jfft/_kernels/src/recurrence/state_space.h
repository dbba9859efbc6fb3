// Recurrences with one or two states and coefficients for each sample, as their handlers see them.
// The arithmetic is in double precision, and every array has the precision of the signal.
#pragma once

#include "support/workers.h"

namespace jfft {

// Time is the last axis. The coefficients have `steps` entries on it: `length`, or 1 for all.
struct StateSpace {
  size_t rows, length, steps;
};

// s[t] = s[t - 1] + D[t] s[t - 1] + u[t] from rest, or the same from the end. The drive u and the
// result are (rows, states, length), and the changes D are (rows, states, states, steps).
template <class T>
void evolve(const StateSpace&, size_t states, bool is_backwards, const T* drive, const T* changes,
            T* result, const Workers&);

// y[t] = y[t - 1] + c (x[t] - y[t - 1]), where c is the rise if x[t] is above y[t - 1], and
// otherwise the fall. Each row has one rise, one fall, and y[-1] in `starts`.
template <class T>
void follow(const StateSpace&, const T* x, const T* rises, const T* falls, const T* starts, T* y,
            const Workers&);

}  // namespace jfft
