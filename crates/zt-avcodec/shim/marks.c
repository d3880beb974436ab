/* Finds the damage that libavcodec's HEVC decoder keeps to itself.
 *
 * It leaves whatever a reused buffer held where a slice is missing or ends early, so each new buffer is marked all over.
 * Before FFmpeg 8 it also makes up a grey picture for a missing reference without a word, so buffers are counted. */

#include <string.h>

#include "shim.h"

/* Noise that no picture holds by chance. */
static const uint8_t MARK[8] = {0xd3, 0x1f, 0x8e, 0x47, 0xf9, 0x02, 0xb5, 0x6c};

/* The side of the smallest coding tree block. */
enum { SPACING = 16, FIRST_ROW = 4 };

void zt_marks_reset(ZtCodec *codec) {
    codec->last_id = AV_NOPTS_VALUE;
    for (int slot = 0; slot < MAX_PENDING; slot++) codec->lacking[slot] = AV_NOPTS_VALUE;
}

/* libavcodec calls it from one thread at a time, in the order of the packets. */
int zt_marks_allocate(AVCodecContext *context, AVFrame *frame, int flags) {
    int code = zt_pages_allocate(context, frame, flags);
    if (code < 0) return code;
    for (int row = FIRST_ROW; row < frame->height; row += SPACING) {
        uint8_t *samples = frame->data[0] + (ptrdiff_t)row * frame->linesize[0];
        for (int at = 0; at + (int)sizeof MARK <= frame->linesize[0]; at += SPACING) memcpy(samples + at, MARK, sizeof MARK);
    }
#if LIBAVCODEC_VERSION_MAJOR < 62
    /* A picture takes one reference buffer. The buffer for its film grain is not one. */
    if (flags & AV_GET_BUFFER_FLAG_REF) {
        ZtCodec *codec = context->opaque;
        if (frame->pts == codec->last_id) codec->lacking[codec->lacking_count++ % MAX_PENDING] = frame->pts;
        codec->last_id = frame->pts;
    }
#endif
    return code;
}

void zt_marks_inspect(ZtCodec *codec, ZtPicture *picture) {
    for (int slot = 0; slot < MAX_PENDING; slot++) picture->lacks_reference |= codec->lacking[slot] == picture->id;
    ZtComponent luma = picture->components[0];
    size_t row_len = (size_t)picture->width * ((luma.depth + 7) / 8);
    for (size_t row = FIRST_ROW; luma.data && row < picture->height; row += SPACING) {
        const uint8_t *samples = luma.data + row * luma.stride;
        for (size_t at = 0; at + sizeof MARK <= row_len; at += SPACING) picture->is_damaged |= !memcmp(samples + at, MARK, sizeof MARK);
    }
}
