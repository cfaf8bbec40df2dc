/* The names that other tools have for flags, columns and types, and the types that may go unsaid. */
#pragma once

#include "spec.h"

/* Gemmsmith's name for a flag or a column: `name` itself, unless it is another tool's. */
const char *own_name(const char *name);

/* GMS_NO_TYPE if the name is not known. */
gms_type type_spelt(const char *name);
/* What a type must be, with the one that is nearest to `name`. It lasts until the next call. */
const char *rule_for_types(const char *name, const char *also);

/* The type of D that benchmarks give to such inputs. */
gms_type usual_output(gms_type input);

/* The default problem, with the types of A, B and D left for infer_types. */
spec spec_without_types(void);
/* A and B take each other's type, or else bf16. D is like C, or else the usual output. */
void infer_types(spec *spec);
