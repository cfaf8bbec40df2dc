/* gms_pack, and the pack step behind it, against a copy made element by element. */
#include "launch/pack.h"
#include "problem/view.h"
#include "support/random.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0xA5 };

static const gms_type TYPES[] = {GMS_S8, GMS_BF16, GMS_F32, GMS_CF32, GMS_CF64};

static gms_context *gms;

static void open_device(void)
{
    cr_assert_eq(gms_open(&gms, NULL), GMS_OK, "%s", gms_last_error());
}

static void close_device(void)
{
    gms_close(gms);
}

TestSuite(pack, .init = open_device, .fini = close_device);

static void *uploaded(const void *bytes, size_t count)
{
    void *device = NULL;
    cr_assert_eq(gms_alloc(gms, &device, count), GMS_OK);
    cr_assert_eq(gms_upload(gms, device, bytes, count), GMS_OK);
    return device;
}

/* Random bytes on both sides. The allocation ends with the span, so the simulator sees a read beyond it. */
typedef struct source {
    gms_matrix matrix;
    int64_t batch, size;
    uint8_t *host;
    void *device, *pointers;
} source;

static source make_source(gms_matrix layout, int64_t batch, bool by_pointers)
{
    source s = {.matrix = layout, .batch = batch, .size = gms_type_bits((gms_type)layout.type) / 8};
    const int64_t last = layout.offset + (layout.rows - 1) * layout.row_stride +
                         (layout.cols - 1) * layout.col_stride + (batch - 1) * layout.batch_stride;
    const size_t bytes = (size_t)((last + 1) * s.size);
    uint64_t seed = bytes;
    s.host = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        s.host[i] = (uint8_t)(random_bits(&seed) | 1);
    s.matrix.data = s.device = uploaded(s.host, bytes);
    if (by_pointers) {
        const char *pointers[batch];
        for (int64_t i = 0; i < batch; i++)
            pointers[i] = (const char *)s.device + i * layout.batch_stride * s.size;
        s.pointers = uploaded((const void *)pointers, sizeof pointers);
        s.matrix = gms_pointer_array(s.matrix, s.pointers);
        s.matrix.batch_stride = layout.batch_stride; /* unused by the library; finds the host's copy */
    }
    return s;
}

static void free_source(source *s)
{
    free(s->host);
    gms_free(gms, s->device);
    if (s->pointers)
        gms_free(gms, s->pointers);
}

static char *guarded_memory(int64_t bytes)
{
    const size_t total = (size_t)bytes + (size_t)2 * GUARD_BYTES;
    void *fill = memset(malloc(total), GUARD, total);
    char *device = uploaded(fill, total);
    free(fill);
    return device + GUARD_BYTES;
}

/* Checks the elements, the zeros between them and the guards, then frees the copy. */
static void check_copy(const source *s, const gms_matrix *packed, int64_t bytes)
{
    const gms_matrix *m = &s->matrix;
    const size_t total = (size_t)bytes + (size_t)2 * GUARD_BYTES;
    uint8_t *expected = memset(malloc(total), GUARD, total), *found = malloc(total);
    uint8_t *copy = memset(expected + GUARD_BYTES, 0, (size_t)bytes);
    for (int64_t b = 0; b < s->batch; b++)
        for (int64_t i = 0; i < m->rows; i++)
            for (int64_t j = 0; j < m->cols; j++) {
                const int64_t from = m->offset + b * m->batch_stride + i * m->row_stride + j * m->col_stride;
                const int64_t to = b * packed->batch_stride + i * packed->row_stride + j * packed->col_stride;
                memcpy(copy + to * s->size, s->host + from * s->size, (size_t)s->size);
            }
    void *device = (char *)packed->data - GUARD_BYTES;
    cr_assert_eq(gms_download(gms, found, device, total), GMS_OK, "%s", gms_last_error());
    cr_expect(memcmp(found, expected, total) == 0, "%s %ldx%ld, batch %ld, strides %ld %ld %ld, offset %ld",
              gms_type_name((gms_type)m->type), m->rows, m->cols, s->batch, m->row_stride, m->col_stride,
              m->batch_stride, m->offset);
    gms_free(gms, device);
    free(expected);
    free(found);
}

static gms_matrix pack_and_check(gms_matrix layout, int64_t batch, bool by_pointers)
{
    source s = make_source(layout, batch, by_pointers);
    int64_t bytes = 0;
    gms_matrix packed;
    cr_assert_eq(gms_packed_bytes(&s.matrix, batch, &bytes), GMS_OK, "%s", gms_last_error());
    cr_assert_eq(gms_pack(gms, &s.matrix, batch, guarded_memory(bytes), &packed, NULL), GMS_OK, "%s",
                 gms_last_error());
    check_copy(&s, &packed, bytes);
    gms_view view;
    cr_assert_eq(gms_make_view(&packed, "packed", batch, &view), GMS_OK, "%s", gms_last_error());
    cr_expect_eq(gms_view_alignment(&view), 16);
    free_source(&s);
    return packed;
}

static gms_matrix random_layout(uint64_t *seed)
{
    static const int64_t SIZES[] = {1, 2, 3, 7, 8, 17, 33, 64, 131}, STEPS[] = {1, 1, 1, 1, 0, 2, 3};
    const int64_t lines = RANDOM_ITEM(seed, SIZES), width = RANDOM_ITEM(seed, SIZES);
    gms_matrix m = gms_row_major(NULL, RANDOM_ITEM(seed, TYPES), lines, width, width);
    m.col_stride = RANDOM_ITEM(seed, STEPS);
    m.row_stride = random_one_in(seed, 10) ? 0 : width * m.col_stride + random_below(seed, 4);
    m.batch_stride = random_one_in(seed, 6) ? 0 : lines * m.row_stride + random_below(seed, 4);
    m.offset = random_below(seed, 16);
    return random_one_in(seed, 2) ? gms_transposed(m) : m;
}

static void check_random_layouts(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 500; i++) {
        const gms_matrix layout = random_layout(&seed);
        const int64_t batch = 1 + random_below(&seed, 3);
        pack_and_check(layout, batch, random_one_in(&seed, 4));
    }
}

Test(pack, copies_any_layout)
{
    check_random_layouts();
}

Test(pack, copies_any_layout_on_the_host)
{
    gms_close(gms);
    cr_assert_eq(gms_open(&gms, "host"), GMS_OK);
    check_random_layouts();
}

Test(pack, keeps_the_contiguous_direction_and_wastes_little)
{
    const int64_t widths[][2] = {{2047, 2048}, {1001, 1024}, {197, 208}, {33, 40}, {3, 8}};
    for (int i = 0; i < COUNT(widths); i++) {
        const int64_t width = widths[i][0], padded = widths[i][1];
        const gms_matrix by_rows = pack_and_check(gms_row_major(NULL, GMS_F16, 5, width, width), 1, false);
        cr_expect(by_rows.row_stride == padded && by_rows.col_stride == 1, "width %ld", width);
        const gms_matrix by_cols = pack_and_check(gms_col_major(NULL, GMS_F16, width, 5, width), 1, false);
        cr_expect(by_cols.row_stride == 1 && by_cols.col_stride == padded, "width %ld", width);
    }
}

Test(pack, copies_a_shared_matrix_once_and_keeps_conjugation)
{
    gms_matrix shared = gms_row_major(NULL, GMS_CF32, 4, 3, 3);
    shared.conjugate = 1;
    int64_t bytes = 0;
    cr_assert_eq(gms_packed_bytes(&shared, 1000, &bytes), GMS_OK);
    cr_expect_eq(bytes, (int64_t)4 * 32);
    const gms_matrix packed = pack_and_check(shared, 1000, false);
    cr_expect(packed.batch_stride == 0 && packed.conjugate);
}

Test(pack, sizes_are_64_bit)
{
    const gms_matrix huge =
        gms_batched(gms_row_major(NULL, GMS_BF16, 1 << 20, 65535, 65535), INT64_C(1) << 36);
    int64_t bytes = 0;
    cr_assert_eq(gms_packed_bytes(&huge, 3, &bytes), GMS_OK);
    cr_expect_eq(bytes, INT64_C(3) << 37);
}

/* The second copy is turned, as when a loop needs the other order; two SMs make each block loop. */
Test(pack, one_launch_copies_one_operand_and_transposes_another)
{
    for (int t = 0; t < COUNT(TYPES); t++) {
        gms_matrix layout = gms_col_major(NULL, TYPES[t], 261, 139, 263);
        layout.offset = 3;
        source s = make_source(gms_batched(layout, 263 * 139 + 1), 2, false);
        gms_view from, by_rows;
        cr_assert_eq(gms_make_view(&s.matrix, "matrix", 2, &from), GMS_OK);
        by_rows = from;
        by_rows.row_stride = 139;
        by_rows.col_stride = 1;
        gms_packing packings[] = {gms_lay_out_packing(&from, 261, 139, 2),
                                  gms_lay_out_packing(&by_rows, 261, 139, 2)};
        gms_matrix copies[2];
        for (int i = 0; i < 2; i++) {
            const gms_view *to = &packings[i].to;
            copies[i] = (gms_matrix){.data = guarded_memory(packings[i].bytes),
                                     .row_stride = to->row_stride,
                                     .col_stride = to->col_stride,
                                     .batch_stride = to->batch_stride};
            packings[i].from = from;
            packings[i].to.address = (uintptr_t)copies[i].data;
        }
        void *previous = NULL;
        cr_assert_eq(gms->device->driver->enter(gms->device, &previous), GMS_OK);
        cr_assert_eq(gms_launch_pack(gms, packings, 2, 2, NULL), GMS_OK, "%s", gms_last_error());
        gms->device->driver->leave(gms->device, previous);
        for (int i = 0; i < 2; i++)
            check_copy(&s, &copies[i], packings[i].bytes);
        free_source(&s);
    }
}

Test(pack, an_empty_matrix_needs_no_memory)
{
    const gms_matrix empty = gms_row_major(NULL, GMS_F16, 0, 7, 7);
    int64_t bytes = -1;
    gms_matrix packed;
    cr_expect(gms_packed_bytes(&empty, 1, &bytes) == GMS_OK && bytes == 0);
    cr_assert_eq(gms_pack(gms, &empty, 1, NULL, &packed, NULL), GMS_OK);
    cr_expect(packed.rows == 0 && packed.cols == 7 && packed.type == GMS_F16);
}

static void expect_refusal(gms_matrix matrix, int64_t batch, void *memory, gms_status status,
                           const char *words)
{
    gms_matrix packed = {.rows = -7};
    cr_expect_eq(gms_pack(gms, &matrix, batch, memory, &packed, NULL), status, "%s", words);
    cr_expect(strstr(gms_last_error(), words), "'%s' lacks '%s'", gms_last_error(), words);
    cr_expect_eq(packed.rows, -7);
}

Test(pack, bad_calls_are_explained)
{
    void *allocation = NULL;
    cr_assert_eq(gms_alloc(gms, &allocation, 2048), GMS_OK);
    char *data = allocation, *memory = data + 1024;
    const gms_matrix good = gms_row_major(data, GMS_F16, 8, 9, 9);
    expect_refusal(good, 1, NULL, GMS_ERROR_INVALID, "memory is NULL");
    expect_refusal(good, 1, memory + 8, GMS_ERROR_INVALID, "aligned to 16 bytes");
    expect_refusal(good, 1, data + 128, GMS_ERROR_INVALID, "overlap the matrix");
    expect_refusal(good, -1, memory, GMS_ERROR_INVALID, "batch is -1");
    expect_refusal(gms_row_major(NULL, GMS_F16, 8, 9, 9), 1, memory, GMS_ERROR_INVALID,
                   "matrix.data is NULL");
    expect_refusal(gms_row_major(data, GMS_F16, 8, 9, 5), 1, memory, GMS_ERROR_INVALID, "ld is 5");
    expect_refusal(gms_row_major(data, GMS_S4, 8, 9, 9), 1, memory, GMS_ERROR_UNSUPPORTED, "whole bytes");
    cr_expect_eq(gms_pack(gms, &good, 1, memory, NULL, NULL), GMS_ERROR_INVALID);
    cr_expect_eq(gms_packed_bytes(&good, 1, NULL), GMS_ERROR_INVALID);
    gms_free(gms, allocation);
}
