#include "operand.h"

#include "formats.h"
#include "random.h"

#include <stdlib.h>
#include <string.h>

#define WILD_STRIDE (INT64_MAX / 3)

/* What one step of a stride passes. */
static gms_type stored_type(gms_type type, bool planar)
{
    return !planar ? type : type == GMS_CF16 ? GMS_F16 : type == GMS_CF32 ? GMS_F32 : GMS_F64;
}

static int64_t round_to_bits(int64_t elements, gms_type type, int bits)
{
    const int64_t unit = bits > gms_type_bits(type) ? bits / gms_type_bits(type) : 1;
    return (elements + unit - 1) / unit * unit;
}

/* The strides, with batch_stride as the distance between matrices even in a pointer array. */
static gms_matrix lay_out(layout shape, int64_t rows, int64_t cols, int64_t batch)
{
    const int64_t length = shape.row_major ? cols : rows;
    const int64_t lines = shape.row_major ? rows : cols;
    const int64_t step = 1 + shape.gap;
    const int64_t used = length > 0 && step > 0 ? length * step : 1;
    const int64_t line =
        round_to_bits(used, stored_type(shape.type, shape.planar), shape.aligned ? 128 : 1) + shape.pad;

    int64_t line_stride = shape.repeats_line ? 0 : line;
    int64_t batch_stride = line * lines + shape.batch_pad;
    if (shape.batching == BATCH_INTERLEAVED) {
        line_stride *= batch;
        batch_stride = line;
    } else if (shape.batching == BATCH_BY_POINTER) {
        batch_stride = round_to_bits(batch_stride, shape.type, 8);
    } else if (shape.batching == BATCH_SHARED) {
        batch_stride = 0;
    }
    return (gms_matrix){.type = shape.type,
                        .conjugate = shape.conjugate,
                        .rows = rows,
                        .cols = cols,
                        .row_stride = shape.row_major ? line_stride : step,
                        .col_stride = shape.row_major ? step : line_stride,
                        .batch_stride = batch_stride};
}

static int64_t span_of(const gms_matrix *matrix, int64_t batch)
{
    if (matrix->rows == 0 || matrix->cols == 0 || batch == 0)
        return 0;
    return (matrix->rows - 1) * matrix->row_stride + (matrix->cols - 1) * matrix->col_stride +
           (batch - 1) * matrix->batch_stride + 1;
}

static unsigned char *data_in(const operand *x, unsigned char *memory, int64_t batch)
{
    const int64_t start = x->first + batch * x->matrix_step - x->on_host.offset;
    return memory + start * gms_type_bits(stored_type(x->on_host.type, x->plane_bytes)) / 8;
}

static int64_t pointer_count(const operand *x)
{
    return x->batch * (x->plane_bytes ? 2 : 1);
}

static void add_imaginary(const operand *x, gms_matrix *matrix)
{
    const int64_t distance =
        matrix->storage == GMS_POINTER_ARRAY ? x->batch * (int64_t)sizeof(void *) : x->plane_bytes;
    *matrix = gms_planar(*matrix, (const char *)matrix->data + distance);
}

static void **pointers_into(const operand *x, unsigned char *memory)
{
    void **pointers = (void **)host_memory(pointer_count(x) * (int64_t)sizeof *pointers);
    for (int64_t i = 0; i < pointer_count(x); i++)
        pointers[i] = data_in(x, memory, i % x->batch) + i / x->batch * x->plane_bytes;
    return pointers;
}

static void use_pointer_arrays(operand *x)
{
    x->first += x->batch > 0 ? (x->batch - 1) * x->matrix_step : 0;
    x->matrix_step = -x->matrix_step;
    void *pointers = (void *)pointers_into(x, x->device);
    x->on_device =
        gms_pointer_array(x->on_device, device_copy_of(pointers, pointer_count(x) * (int64_t)sizeof(void *)));
    x->on_host = gms_pointer_array(x->on_host, (void *)pointers_into(x, x->host));
    free(pointers);
}

operand operand_create(layout shape, int64_t rows, int64_t cols, int64_t batch, int filler)
{
    const int bits = gms_type_bits(stored_type(shape.type, shape.planar));
    const int64_t guard = shape.guarded ? GUARD_BYTES : 0;
    operand x = {.on_host = lay_out(shape, rows, cols, batch), .batch = batch};
    x.on_host.offset = shape.uses_offset || bits < 8 ? shape.shift : 0;
    x.first = guard * 8 / bits + shape.shift;
    x.matrix_step = x.on_host.batch_stride;
    x.bytes = ((x.first + span_of(&x.on_host, batch)) * bits + 7) / 8 + guard;
    x.plane_bytes = !shape.planar ? 0 : shape.aligned ? x.bytes / 16 * 16 + 16 : x.bytes + bits / 8;
    x.bytes += x.plane_bytes;
    x.host = memset(host_memory(x.bytes), filler, (size_t)x.bytes);
    x.device = device_memory(x.bytes);

    x.on_device = x.on_host;
    x.on_host.data = data_in(&x, x.host, 0);
    x.on_device.data = data_in(&x, x.device, 0);
    if (shape.wild_strides && rows == 1)
        x.on_device.row_stride = WILD_STRIDE;
    if (shape.wild_strides && cols == 1)
        x.on_device.col_stride = WILD_STRIDE;
    if (shape.wild_strides && batch == 1)
        x.on_device.batch_stride = WILD_STRIDE;
    if (shape.batching == BATCH_BY_POINTER)
        use_pointer_arrays(&x);
    if (shape.planar) {
        add_imaginary(&x, &x.on_host);
        add_imaginary(&x, &x.on_device);
    }
    return x;
}

void operand_destroy(operand *x)
{
    if (x->on_host.storage == GMS_POINTER_ARRAY) {
        device_free(x->on_device.data);
        free((void *)x->on_host.data);
    }
    if (x->device)
        device_free(x->device);
    free(x->host);
}

int64_t operand_index(const operand *x, int64_t batch, int64_t row, int64_t col)
{
    return x->first + batch * x->matrix_step + row * x->on_host.row_stride + col * x->on_host.col_stride;
}

void operand_get(const operand *x, const unsigned char *memory, int64_t index, double value[2])
{
    const gms_type type = stored_type(x->on_host.type, x->plane_bytes);
    gms_read_element(memory, type, index, value);
    if (x->plane_bytes) {
        double imaginary[2];
        gms_read_element(memory + x->plane_bytes, type, index, imaginary);
        value[1] = imaginary[0];
    }
}

static void put(operand *x, int64_t index, const double value[2])
{
    const gms_type type = stored_type(x->on_host.type, x->plane_bytes);
    gms_write_element(x->host, type, index, value);
    if (x->plane_bytes)
        gms_write_element(x->host + x->plane_bytes, type, index, (double[]){value[1], 0});
}

static double random_value(const gms_format *format, content kind, uint64_t *random)
{
    if (kind == NORMAL_DATA && !gms_is_integer(format))
        return random_normal(random);
    const int64_t largest = kind == NORMAL_DATA || format->largest < 3 ? (int64_t)format->largest : 3;
    const int64_t lowest = format->encoding == GMS_UNSIGNED ? 0 : -largest - (kind == NORMAL_DATA);
    return (double)(lowest + random_below(random, largest - lowest + 1));
}

void operand_randomize(operand *x, content kind, uint64_t *random)
{
    const gms_format *format = gms_format_of(x->on_host.type);
    FOR_EACH_ELEMENT (x, batch, row, col) {
        double value[2] = {0, 0};
        for (int part = 0; part < format->parts; part++)
            value[part] = random_value(format, kind, random);
        put(x, operand_index(x, batch, row, col), value);
    }
}

void operand_set(operand *x, int64_t batch, int64_t row, int64_t col, double value)
{
    put(x, operand_index(x, batch, row, col), (double[]){value, 0});
}

void operand_fill(operand *x, double value)
{
    FOR_EACH_ELEMENT (x, batch, row, col)
        operand_set(x, batch, row, col, value);
}

void operand_upload(const operand *x)
{
    MUST(gms_upload(test_context(), x->device, x->host, (size_t)x->bytes));
}

void operand_download(operand *x)
{
    MUST(gms_download(test_context(), x->host, x->device, (size_t)x->bytes));
}

bool operand_matches_device(const operand *x)
{
    operand found = *x;
    found.host = host_memory(x->bytes);
    operand_download(&found);
    bool same = true;
    FOR_EACH_ELEMENT (x, batch, row, col) {
        double ours[2];
        double theirs[2];
        operand_get(x, x->host, operand_index(x, batch, row, col), ours);
        operand_get(x, found.host, operand_index(x, batch, row, col), theirs);
        same = same && ours[0] == theirs[0] && ours[1] == theirs[1];
    }
    free(found.host);
    return same;
}
