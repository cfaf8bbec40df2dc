#include "descriptors.h"
#include "error.h"

#include <inttypes.h>

static void learn_schema(lt_schema *schema, __typeof__(schema->get) get, void *fresh)
{
    for (int id = 0; id < LT_MOST_ATTRIBUTES; id++) {
        size_t size = 0;
        if (get(fresh, id, NULL, 0, &size) != BLAS_OK)
            continue;
        if (size > sizeof *schema->defaults || get(fresh, id, &schema->defaults[id], size, NULL) != BLAS_OK)
            return;
        schema->sizes[id] = size;
    }
    schema->get = get;
}

void learn_schemas(real_lt *real)
{
    void *fresh;
    if (real->cublasLtMatmulDescCreate(&fresh, BLAS_COMPUTE_32F, BLAS_F32) == BLAS_OK) {
        learn_schema(&real->operation, real->cublasLtMatmulDescGetAttribute, fresh);
        real->cublasLtMatmulDescDestroy(fresh);
    }
    if (real->cublasLtMatrixLayoutCreate(&fresh, BLAS_F32, 1, 1, 1) == BLAS_OK) {
        learn_schema(&real->layout, real->cublasLtMatrixLayoutGetAttribute, fresh);
        real->cublasLtMatrixLayoutDestroy(fresh);
    }
}

bool read_descriptor(const lt_schema *schema, void *descriptor, uint64_t understood, lt_values *values)
{
    *values = (lt_values){0};
    for (int id = 0; id < LT_MOST_ATTRIBUTES; id++) {
        uint64_t *value = &values->of[id];
        if (!descriptor || !schema->get ||
            (schema->sizes[id] && schema->get(descriptor, id, value, schema->sizes[id], NULL) != BLAS_OK)) {
            gms_fail(GMS_ERROR_INVALID, "the descriptor at %p cannot be read", descriptor);
            return false;
        }
        if (!(understood & LT_BIT(id)) && *value != schema->defaults[id]) {
            gms_fail(GMS_ERROR_UNSUPPORTED, "attribute %d is %#" PRIx64, id, *value);
            return false;
        }
    }
    return true;
}
