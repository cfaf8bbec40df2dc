/* A trial with a pack's epilogue: its vectors, and what it makes of the expected product. */
#pragma once

#include "trial.h"

/* Gives a problem the spec's epilogue, with vectors that lie one after another from `vectors` on. */
void add_custom_epilogue(const spec *spec, const char *vectors, gms_problem *problem);

/* In place of compute_expected. It also fills the rig's BUFFER_VECTORS. */
gms_status compute_custom_expected(const trial *trial);
