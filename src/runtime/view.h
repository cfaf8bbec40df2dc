/* The two halves of gms_make_view, for operands that a call describes but may never touch. */
#pragma once

#include "error.h"
#include "task.h"

/* Checks all that does not depend on where the matrix lies. The view gets its type, and zeros. */
gms_status gms_check_matrix(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view);

/* Checks the address and the extent of a matrix that passed, and has elements. Fills the rest of the view. */
gms_status gms_place_view(const gms_matrix *matrix, const char *field, int64_t batch, gms_view *view);

gms_status gms_check_not_negative(int64_t value, const char *field, const char *member);

static inline void gms_transpose_view(gms_view *view)
{
    const int64_t row_stride = view->row_stride;
    view->row_stride = view->col_stride;
    view->col_stride = row_stride;
}
