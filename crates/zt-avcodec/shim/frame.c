/* Describes decoded frames. */

#include <libavutil/pixdesc.h>

#include "shim.h"

static int is_flagged(const AVFrame *frame) {
    return frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
}

void zt_describe_picture(const AVFrame *frame, ZtPicture *picture) {
    *picture = (ZtPicture){
        .id = frame->pts,
        .color = {frame->colorspace, frame->color_primaries, frame->color_trc, frame->color_range, frame->chroma_location},
        .width = frame->width,
        .height = frame->height,
        .is_damaged = is_flagged(frame),
#ifdef AV_FRAME_FLAG_KEY
        .is_key = !!(frame->flags & AV_FRAME_FLAG_KEY),
        .is_interlaced = !!(frame->flags & AV_FRAME_FLAG_INTERLACED),
#else
        .is_key = frame->key_frame,
        .is_interlaced = frame->interlaced_frame,
#endif
    };
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    const int unusual =
        AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
    if (!format || format->flags & unusual || format->comp[0].depth > 16 || frame->width <= 0 || frame->height <= 0) return;
    picture->component_count = format->nb_components;
    picture->is_rgb = !!(format->flags & AV_PIX_FMT_FLAG_RGB);
    picture->shift_x = format->log2_chroma_w;
    picture->shift_y = format->log2_chroma_h;
    for (int index = 0; index < format->nb_components; index++) {
        AVComponentDescriptor component = format->comp[index];
        int stride = frame->linesize[component.plane];
        int is_plain = component.depth >= 8 && component.step == (component.depth + 7) / 8 && !component.offset &&
                       !component.shift && !(format->flags & AV_PIX_FMT_FLAG_BE) && stride > 0;
        picture->components[index] = (ZtComponent){is_plain ? frame->data[component.plane] : NULL, stride, component.depth};
    }
}

void zt_frame_read_row(const AVFrame *frame, uint32_t component, uint32_t row, uint16_t *samples, uint32_t len) {
    /* A descriptor has one step between samples, which cannot say where this format's luma lies, and leads out of the row. */
    if (frame->format == AV_PIX_FMT_UYYVYY411 && component == 0) {
        static const uint8_t PLACES[4] = {1, 2, 4, 5};
        const uint8_t *bytes = frame->data[0] + (ptrdiff_t)row * frame->linesize[0];
        for (uint32_t at = 0; at < len; at++) samples[at] = bytes[at / 4 * 6 + PLACES[at % 4]];
        return;
    }
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    av_read_image_line(samples, (const uint8_t **)frame->data, frame->linesize, format, 0, row, component, len, 0);
}

void zt_frame_free(AVFrame *frame) {
    av_frame_free(&frame);
}

int zt_describe_sound(const AVFrame *frame, ZtSound *sound) {
    *sound = (ZtSound){
        .planes = (const uint8_t *const *)frame->extended_data,
#if HAS_CHANNEL_LAYOUT
        .channel_mask = frame->ch_layout.order == AV_CHANNEL_ORDER_NATIVE ? frame->ch_layout.u.mask : 0,
#else
        .channel_mask = frame->channel_layout,
#endif
        .rate = frame->sample_rate,
        .channels = CHANNELS(frame),
        .frames = frame->nb_samples,
        .is_planar = av_sample_fmt_is_planar(frame->format),
        .is_damaged = is_flagged(frame),
    };
    if (CHANNELS(frame) <= 0 || frame->nb_samples <= 0 || frame->sample_rate <= 0) return ZT_INVALID;
    switch (av_get_packed_sample_fmt(frame->format)) {
    case AV_SAMPLE_FMT_U8: sound->sample_type = ZT_U8; return ZT_OK;
    case AV_SAMPLE_FMT_S16: sound->sample_type = ZT_I16; return ZT_OK;
    case AV_SAMPLE_FMT_S32: sound->sample_type = ZT_I32; return ZT_OK;
    case AV_SAMPLE_FMT_FLT: sound->sample_type = ZT_F32; return ZT_OK;
    case AV_SAMPLE_FMT_DBL: sound->sample_type = ZT_F64; return ZT_OK;
    default: return ZT_UNSUPPORTED;
    }
}
