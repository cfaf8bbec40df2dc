/* The host's half of cutting f32 numbers into pieces: where they lie, and the ranges that f16 pieces need. */
#pragma once

#include "args/pieces.h"
#include "loop.h"

/* The pieces into which a feed cuts each number of B; 0 if it leaves them whole. */
static inline int gms_pieces_in(gms_feed feed)
{
    return feed == GMS_FEED_BF16_PIECES ? GMS_BF16_PIECES : feed == GMS_FEED_F16_PIECES ? GMS_F16_PIECES : 0;
}

/* How much larger pieces can be than a plain copy of the operand. */
static inline double gms_most_growth(const gms_view *operand)
{
    return operand->type == GMS_F32 || operand->type == GMS_CF32 ? GMS_BF16_PIECES / 2.0 : 1;
}

/* Lays out `batch` matrices from address zero, with their ranges after them, and returns the bytes. */
int64_t gms_lay_out_pieces(const gms_view *from, int64_t rows, int64_t k, int64_t batch, int count,
                           gms_pieces *pieces);

/* The 16-byte vectors of each row that have a place among the pieces, padding included. */
int64_t gms_piece_vectors(const gms_view *from, int64_t k, int count);

/* Lays out the ranges of `batch` matrices, and returns the bytes. */
int64_t gms_lay_out_ranges(int64_t rows, int64_t batch, uint64_t address, gms_ranges *ranges);

gms_status gms_launch_ranges(gms_context *gms, const gms_range_args *args, int sms, void *stream);

/* Microseconds that the launch adds to a call. */
float gms_predict_ranges(int64_t rows, int64_t k, int64_t batch, int sms);
