/* Random problems of every kind that the cost model must rank. */
#pragma once

#include "input/fields.h"

/* Problem `index` of the sequence that `seed` names. No size is favoured, beyond being aligned or not. */
spec draw_problem(uint64_t seed, int index);
