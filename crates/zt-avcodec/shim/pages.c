/* Puts large frames in huge pages.
 *
 * Motion compensation reads a few bytes from each of many rows, and a page of 4 KiB holds only two or three rows. */

#define _DEFAULT_SOURCE

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

#include "shim.h"

#ifdef __linux__
#include <sys/mman.h>

/* ALIGN suits the widest vectors. Decoders may read that far past a plane, and 16 bytes more. */
enum { HUGE_PAGE = 2 << 20, ALIGN = 64, PADDING = 2 * ALIGN };

/* Frames start at different offsets, or the same rows of all of them would compete for the same cache lines. */
enum { STAGGER = 4096 + 5 * ALIGN, OFFSETS = 8 };

static void unmap(void *len, uint8_t *data) {
    munmap(data - (uintptr_t)data % HUGE_PAGE, (size_t)len);
}

/* The bytes are zeros, as those of libavcodec's own pools are. */
static AVBufferRef *map(void *opaque, size_t len) {
    ZtCodec *codec = opaque;
    size_t offset = codec->pool_count++ % OFFSETS * STAGGER, mapped = FFALIGN(offset + len, HUGE_PAGE);
    uint8_t *wide = mmap(NULL, mapped + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    size_t lead = -(uintptr_t)wide % HUGE_PAGE;
    uint8_t *pages = wide + lead;
    if (lead) munmap(wide, lead);
    munmap(pages + mapped, HUGE_PAGE - lead);
    /* A huge page takes all its memory, so a last one that would be less than half full is not asked for. */
    madvise(pages, (offset + len + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    AVBufferRef *buffer = av_buffer_create(pages + offset, len, unmap, (void *)mapped, 0);
    if (!buffer) munmap(pages, mapped);
    return buffer;
}

/* libavcodec calls it from one thread at a time. */
int zt_pages_allocate(AVCodecContext *context, AVFrame *frame, int flags) {
    int width = frame->width, height = frame->height, aligns[AV_NUM_DATA_POINTERS], strides[4];
    avcodec_align_dimensions2(context, &width, &height, aligns);
    /* Rows of halved chroma are then aligned too, and stay half as long as those of luma. */
    int code = av_image_fill_linesizes(strides, frame->format, FFALIGN(width, 2 * ALIGN));
    size_t sizes[4] = {0}, len = 0;
    ptrdiff_t wide_strides[4] = {strides[0], strides[1], strides[2], strides[3]};
    if (code >= 0) code = av_image_fill_plane_sizes(sizes, frame->format, height, wide_strides);
    for (int plane = 0; plane < 4 && sizes[plane]; plane++) len += sizes[plane] + PADDING;
    if (code < 0 || len < HUGE_PAGE / 2 || len > INT_MAX) return avcodec_default_get_buffer2(context, frame, flags);

    ZtCodec *codec = context->opaque;
    if (!codec->pool || codec->pool_len != len) {
        av_buffer_pool_uninit(&codec->pool);
        codec->pool = av_buffer_pool_init2(len, codec, map, NULL);
        codec->pool_len = len;
    }
    if (!codec->pool || !(frame->buf[0] = av_buffer_pool_get(codec->pool))) return AVERROR(ENOMEM);
    uint8_t *next = frame->buf[0]->data;
    for (int plane = 0; plane < 4 && sizes[plane]; next += sizes[plane++] + PADDING) {
        frame->data[plane] = next;
        frame->linesize[plane] = strides[plane];
    }
    frame->extended_data = frame->data;
    return 0;
}
#else
int zt_pages_allocate(AVCodecContext *context, AVFrame *frame, int flags) {
    return avcodec_default_get_buffer2(context, frame, flags);
}
#endif
