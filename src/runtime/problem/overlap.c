/* Two elements meet when a sum of strides, each taken a bounded number of times, falls in an interval. The
 * search for such a sum tries few candidates on real layouts, where each stride spans the smaller ones. */
#include "overlap.h"
#include "view.h"

enum { MAX_AXES = 6, SEARCH_STEPS = 1024 };

/* A stride, taken 0 to `last` times. */
typedef struct axis {
    int64_t stride, last;
} axis;

/* Smallest stride first. */
typedef struct lattice {
    axis axes[MAX_AXES];
    int count;
} lattice;

static void add_axis(lattice *points, int64_t stride, int64_t last)
{
    if (last == 0)
        return;
    int at = points->count++;
    for (; at > 0 && points->axes[at - 1].stride > stride; at--)
        points->axes[at] = points->axes[at - 1];
    points->axes[at] = (axis){stride, last};
}

/* Strides are in bits. */
static void add_region(lattice *points, const gms_region *region)
{
    const gms_view *view = region->view;
    add_axis(points, view->row_stride * view->bits, region->rows - 1);
    add_axis(points, view->col_stride * view->bits, region->cols - 1);
    if (!view->indirect)
        add_axis(points, view->batch_stride * view->bits, region->batch - 1);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_AXES deep
static bool search(const axis *axes, int count, int64_t low, int64_t high, int *steps)
{
    if (count == 0)
        return low <= 0 && high >= 0;
    const axis top = axes[count - 1];
    int64_t reach_below = 0;
    for (int i = 0; i < count - 1; i++)
        reach_below += axes[i].stride * axes[i].last;
    int64_t times = low > reach_below ? (low - reach_below + top.stride - 1) / top.stride : 0;
    for (; times <= top.last && times * top.stride <= high && --*steps > 0; times++)
        if (search(axes, count - 1, low - times * top.stride, high - times * top.stride, steps))
            return true;
    return false;
}

/* Whether a point lies in [low, high]. */
static bool has_point_in(const lattice *points, int64_t low, int64_t high)
{
    axis axes[MAX_AXES];
    int count = 0;
    for (int i = 0; i < points->count; i++) {
        const axis next = points->axes[i];
        if (next.stride <= high - low + 1) /* too short to step over the interval: it only widens it */
            low -= next.stride * next.last;
        else if (count > 0 && axes[count - 1].stride == next.stride)
            axes[count - 1].last += next.last;
        else
            axes[count++] = next;
    }
    int steps = SEARCH_STEPS;
    return search(axes, count, low, high, &steps);
}

/* Whether one or more steps along axis `top` equal some steps, forwards or backwards, along earlier axes. */
static bool collides_below(const lattice *points, int top, int64_t reach_below)
{
    lattice moves = {.count = 0};
    for (int i = 0; i < top; i++)
        add_axis(&moves, points->axes[i].stride, 2 * points->axes[i].last);
    add_axis(&moves, points->axes[top].stride, points->axes[top].last - 1);
    const int64_t target = reach_below - points->axes[top].stride;
    return has_point_in(&moves, target, target);
}

static bool plane_overlaps_itself(const gms_region *region)
{
    lattice points;
    points.count = 0;
    add_region(&points, region);
    int64_t reach = 0;
    for (int i = 0; i < points.count; i++) {
        if (points.axes[i].stride <= reach && collides_below(&points, i, reach))
            return true;
        reach += points.axes[i].stride * points.axes[i].last;
    }
    return false;
}

/* Bits from the view's address, or from each of its pointers, to the end of the last element. */
static int64_t end_bit(const gms_region *region)
{
    const gms_view *view = region->view;
    return view->bits *
           (view->offset + (region->rows - 1) * view->row_stride + (region->cols - 1) * view->col_stride +
            (region->batch - 1) * view->batch_stride + 1);
}

/* What the region's own address points at: its elements, or its pointers. */
static int64_t bytes_at_address(const gms_region *region)
{
    return region->view->indirect ? region->batch * 8 : (end_bit(region) + 7) / 8;
}

static bool runs_meet(uint64_t first, int64_t first_bytes, uint64_t second, int64_t second_bytes)
{
    return first < second + (uint64_t)second_bytes && second < first + (uint64_t)first_bytes;
}

/* `second` starts `distance` bytes after `first`. Its axes are walked backwards from its last element, so
 * that all strides have one sign. */
static bool elements_meet(const gms_region *first, const gms_region *second, int64_t distance)
{
    lattice points = {.count = 0};
    add_region(&points, first);
    add_region(&points, second);
    const int64_t end = distance * 8 + end_bit(second) - first->view->offset * first->view->bits;
    return has_point_in(&points, end - second->view->bits - first->view->bits + 1, end - 1);
}

static bool plane_meets_bytes(const gms_region *region, uint64_t address, int64_t bytes)
{
    if (!runs_meet(region->view->address, bytes_at_address(region), address, bytes))
        return false;
    const gms_view view = gms_view_of_bytes(address);
    const gms_region run = {&view, 1, bytes, 1};
    return region->view->indirect || elements_meet(region, &run, (int64_t)(address - region->view->address));
}

static bool planes_meet(const gms_region *first, const gms_region *second)
{
    const gms_view *one = first->view, *other = second->view;
    if (!runs_meet(one->address, bytes_at_address(first), other->address, bytes_at_address(second)))
        return false;
    if (one->indirect == other->indirect)
        return elements_meet(first, second, one->indirect ? 0 : (int64_t)(other->address - one->address));
    return one->indirect ? plane_meets_bytes(second, one->address, bytes_at_address(first))
                         : plane_meets_bytes(first, other->address, bytes_at_address(second));
}

/* ---- Regions of one plane or two ---- */

/* The functions above see only a planar region's real parts. This is the rest; `view` is its storage. */
static gms_region imaginary_region(const gms_region *region, gms_view *view)
{
    *view = gms_plane_of(region->view, 1);
    return (gms_region){view, region->rows, region->cols, region->batch};
}

static bool meets_plane(const gms_region *region, const gms_region *plane)
{
    if (planes_meet(region, plane))
        return true;
    if (!region->view->planar)
        return false;
    gms_view view;
    const gms_region imaginary = imaginary_region(region, &view);
    return planes_meet(&imaginary, plane);
}

gms_span gms_span_of(const gms_region *region)
{
    const gms_view *view = region->view;
    const uint64_t real = view->address, imaginary = real + (uint64_t)view->imaginary;
    const uint64_t skipped = view->indirect ? 0 : (uint64_t)(view->offset * view->bits / 8);
    return (gms_span){(real < imaginary ? real : imaginary) + skipped,
                      (real < imaginary ? imaginary : real) + (uint64_t)bytes_at_address(region)};
}

bool gms_overlaps_itself(const gms_region *region)
{
    if (plane_overlaps_itself(region))
        return true;
    if (!region->view->planar)
        return false;
    gms_view view;
    const gms_region imaginary = imaginary_region(region, &view);
    return planes_meet(region, &imaginary);
}

bool gms_regions_overlap(const gms_region *first, const gms_region *second)
{
    if (meets_plane(first, second))
        return true;
    if (!second->view->planar)
        return false;
    gms_view view;
    const gms_region imaginary = imaginary_region(second, &view);
    return meets_plane(first, &imaginary);
}

bool gms_overlaps_bytes(const gms_region *region, uint64_t address, int64_t bytes)
{
    const gms_view view = gms_view_of_bytes(address);
    return meets_plane(region, &(gms_region){&view, 1, bytes, 1});
}
