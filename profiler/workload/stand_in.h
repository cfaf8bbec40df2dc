/* From a call's tuning key to a problem that the profiler can run, and back. */
#pragma once

#include "input/spec.h"

#include "tuning/tuning_entry.h"

/* These keys keep any cap on SMs, so they are the same on every GPU. */
gms_status key_of_problem(const gms_problem *problem, gms_tuning_key *key);
gms_status key_of_spec(const spec *spec, gms_tuning_key *key);

/* Fails unless the spec has exactly this key, so that an entry saved for it is one that the call finds. */
gms_status stand_in_for(const gms_tuning_key *key, spec *spec);
