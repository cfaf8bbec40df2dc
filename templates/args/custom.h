/* A pack's epilogue: what its kernels get, and how the pack describes it to the host. */
#pragma once

#include <gemmsmith/gemmsmith.h>
#include <stdbool.h>

/* A vector has an element for each of these. */
typedef enum gms_vector_axis { GMS_EACH_ROW, GMS_EACH_COLUMN, GMS_EACH_MATRIX } gms_vector_axis;

typedef struct gms_custom_vector {
    uint64_t address;
    int64_t batch_bytes;
} gms_custom_vector;

/* All zero without such an epilogue. Everything is in the caller's terms, whatever the swap and the panel. */
typedef struct gms_custom_args {
    const struct gms_pack_epilogue *definition; /* for the host */
    uint64_t scalars[GMS_MOST_SCALARS];         /* the bits of an f32, or of an f64 in an f64 product */
    gms_custom_vector vectors[GMS_MOST_VECTORS];
    int64_t first_row, first_col, first_batch; /* of the panel */
    int64_t swapped;                           /* the kernel's rows are the caller's columns */
} gms_custom_args;

typedef struct gms_expression_inputs {
    double acc, scalars[GMS_MOST_SCALARS], vectors[GMS_MOST_VECTORS];
    int64_t row, col, batch;
} gms_expression_inputs;

typedef struct gms_pack_epilogue {
    const char *name;
    int scalar_count, vector_count;
    const char *scalar_names[GMS_MOST_SCALARS], *vector_names[GMS_MOST_VECTORS];
    double first_scalars[GMS_MOST_SCALARS];
    gms_vector_axis axes[GMS_MOST_VECTORS];
    gms_type types[GMS_MOST_VECTORS];
    double tolerance;
    /* The expression in each precision. */
    double (*in_f32)(const gms_expression_inputs *in), (*in_f64)(const gms_expression_inputs *in);
} gms_pack_epilogue;
