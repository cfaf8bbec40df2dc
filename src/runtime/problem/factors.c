#include "factors.h"
#include "matrix.h"
#include "mixes.h"

#include <math.h>

static gms_status make_device_factor(const void *pointer, const char *field, gms_type type,
                                     gms_factor *factor)
{
    if (pointer == GMS_NULL_SCALAR)
        return gms_fail(GMS_ERROR_INVALID, "%s.device is NULL; gms_on_device needs an address", field);
    const int bytes = gms_type_bits(type) / 8;
    factor->address = (uintptr_t)pointer;
    if (factor->address & (uint64_t)(bytes - 1))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s.device is %p; it must be aligned to %d bytes, the size of one %s", field, pointer,
                        bytes, gms_type_name(type));
    return GMS_OK;
}

static gms_status make_integer_factor(double value, const char *field, gms_factor *factor)
{
    if (!(value >= INT32_MIN && value <= INT32_MAX && value == (int32_t)value))
        return gms_fail(GMS_ERROR_INVALID,
                        "%s is %.17g; for integer types it must be an integer that fits s32", field, value);
    factor->value.s32 = (int32_t)value;
    return GMS_OK;
}

gms_status gms_narrow_scalar(double value, const char *field, float *part)
{
    *part = (float)value;
    if (isinf(*part) && !isinf(value))
        return gms_fail(GMS_ERROR_INVALID, "%s holds %g; for these types it must be in the range of f32",
                        field, value);
    return GMS_OK;
}

gms_status gms_make_factor(const gms_scalar *scalar, const char *field, gms_type type, gms_factor *factor)
{
    if (scalar->device)
        return make_device_factor(scalar->device, field, type, factor);
    if (gms_is_host_zero(scalar))
        return GMS_OK;
    if (scalar->imag != 0 && !gms_is_complex(type))
        return gms_fail(GMS_ERROR_INVALID, "%s.imag is %g; for real types it must be 0", field, scalar->imag);
    if (type == GMS_S32)
        return make_integer_factor(scalar->real, field, factor);
    if (type == GMS_F64 || type == GMS_CF64) {
        factor->value.f64[0] = scalar->real;
        factor->value.f64[1] = scalar->imag;
        return GMS_OK;
    }
    GMS_TRY(gms_narrow_scalar(scalar->real, field, &factor->value.f32[0]));
    return gms_narrow_scalar(scalar->imag, field, &factor->value.f32[1]);
}
