/* Opens decoders and the AAC encoder, and passes packets and frames through them. */

#include <string.h>

#include <libavutil/opt.h>

#include "shim.h"

void zt_silence(void) {
    av_log_set_level(AV_LOG_QUIET);
}

static const AVCodec *find_decoder(const char *name) {
    const AVCodecDescriptor *descriptor = avcodec_descriptor_get_by_name(name);
    return descriptor ? avcodec_find_decoder(descriptor->id) : NULL;
}

int zt_has_decoder(const char *name) {
    return find_decoder(name) != NULL;
}

void zt_codec_close(ZtCodec *codec) {
    if (!codec) return;
    avcodec_free_context(&codec->context);
    av_packet_free(&codec->packet);
    av_frame_free(&codec->frame);
    av_buffer_pool_uninit(&codec->pool);
    av_free(codec);
}

static ZtCodec *allocate(const AVCodec *kind) {
    ZtCodec *codec = av_mallocz(sizeof *codec);
    if (!codec) return NULL;
    codec->context = avcodec_alloc_context3(kind);
    codec->packet = av_packet_alloc();
    codec->frame = av_frame_alloc();
    if (!codec->context || !codec->packet || !codec->frame) {
        zt_codec_close(codec);
        return NULL;
    }
    codec->context->opaque = codec;
    codec->context->thread_count = 1;
    /* Errors are returned. This keeps them off standard error, and leaves the global log alone. */
    codec->context->log_level_offset = 2 * AV_LOG_TRACE;
    zt_marks_reset(codec);
    return codec;
}

static void configure_video(AVCodecContext *context, const ZtOptions *options) {
    context->max_pixels = FFMIN(options->max_pixels, INT_MAX);
    context->thread_count = FFMAX(1, FFMIN(options->threads, MAX_THREADS));
    context->thread_type = FF_THREAD_SLICE | (options->frame_threads ? FF_THREAD_FRAME : 0);
    /* Without it, cropping at the left is rounded down to keep rows aligned. */
    context->flags |= AV_CODEC_FLAG_UNALIGNED;
    if (context->codec_id == AV_CODEC_ID_H264) {
        /* It flags the frames that it conceals, but not with slice threads. Exploding would fail a seek into an open group. */
        context->thread_type &= ~FF_THREAD_SLICE;
        /* Otherwise it guesses how far frames are reordered, and drops one if it is wrong. */
        if (options->may_reorder) context->strict_std_compliance = FF_COMPLIANCE_STRICT;
        /* Otherwise FFmpeg 5 drops the frames after an open keyframe if it is drained early. */
        context->flags2 |= AV_CODEC_FLAG2_SHOW_ALL;
    } else {
        context->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
    }
    if (context->codec_id == AV_CODEC_ID_H264 || context->codec_id == AV_CODEC_ID_VP9) context->get_buffer2 = zt_pages_allocate;
    if (context->codec_id == AV_CODEC_ID_HEVC) context->get_buffer2 = zt_marks_allocate;
    /* dav1d ignores thread_type, and otherwise holds frames back to decode several at once. */
    if (context->codec_id == AV_CODEC_ID_AV1 && !options->frame_threads) context->flags |= AV_CODEC_FLAG_LOW_DELAY;
}

static void configure_audio(AVCodecContext *context, const ZtParameters *parameters) {
    context->sample_rate = parameters->rate;
    context->block_align = parameters->block_align;
    context->bit_rate = parameters->bit_rate;
    CHANNELS(context) = parameters->channels;
    /* Only where the checksum is compulsory: healthy MPEG audio often has a wrong one. */
    enum AVCodecID id = context->codec_id;
    if (id == AV_CODEC_ID_AC3 || id == AV_CODEC_ID_EAC3 || id == AV_CODEC_ID_FLAC) {
        context->err_recognition = AV_EF_EXPLODE | AV_EF_CRCCHECK;
    }
}

/* `options` is null for audio. The caller closes `*opened` even after a failure. */
int zt_decoder_open(const ZtParameters *parameters, const ZtOptions *options, ZtCodec **opened) {
    const AVCodec *kind = find_decoder(parameters->codec);
    if (!kind || kind->type != (options ? AVMEDIA_TYPE_VIDEO : AVMEDIA_TYPE_AUDIO)) return ZT_UNSUPPORTED;
    if (!(*opened = allocate(kind))) return ZT_NO_MEMORY;
    AVCodecContext *context = (*opened)->context;
    context->codec_tag = parameters->tag;
    context->bits_per_coded_sample = parameters->bits_per_sample;
    context->width = parameters->width;
    context->height = parameters->height;
    if (parameters->extradata_len) {
        context->extradata = av_mallocz((size_t)parameters->extradata_len + AV_INPUT_BUFFER_PADDING_SIZE);
        if (!context->extradata) return ZT_NO_MEMORY;
        memcpy(context->extradata, parameters->extradata, parameters->extradata_len);
        context->extradata_size = parameters->extradata_len;
    }
    if (options) configure_video(context, options);
    else configure_audio(context, parameters);
    return status_of(avcodec_open2(context, kind, NULL));
}

int zt_decoder_send(ZtCodec *codec, const uint8_t *bytes, uint32_t len, int64_t id, int is_key) {
    int code = av_new_packet(codec->packet, len);
    if (code < 0) return status_of(code);
    memcpy(codec->packet->data, bytes, len);
    codec->packet->pts = id;
    /* Without the flag, the PNG decoder adds the picture to the one before. */
    codec->packet->flags = is_key ? AV_PKT_FLAG_KEY : 0;
    code = avcodec_send_packet(codec->context, codec->packet);
    av_packet_unref(codec->packet);
    return status_of(code);
}

int zt_decoder_drain(ZtCodec *codec) {
    int code = avcodec_send_packet(codec->context, NULL);
    return code == AVERROR_EOF ? ZT_OK : status_of(code);
}

void zt_decoder_flush(ZtCodec *codec) {
    avcodec_flush_buffers(codec->context);
    zt_marks_reset(codec);
}

void zt_decoder_skip_unreferenced(ZtCodec *codec, int skip) {
    codec->context->skip_frame = skip ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
}

/* The caller frees `*frame`, which holds what `picture` points to. */
int zt_decoder_receive_picture(ZtCodec *codec, AVFrame **frame, ZtPicture *picture) {
    int status = status_of_receiving(avcodec_receive_frame(codec->context, codec->frame));
    if (status != ZT_OK) return status;
    if (!(*frame = av_frame_alloc())) return ZT_NO_MEMORY;
    av_frame_move_ref(*frame, codec->frame);
    zt_describe_picture(*frame, picture);
    if (codec->context->codec_id == AV_CODEC_ID_HEVC) zt_marks_inspect(codec, picture);
    return ZT_OK;
}

/* What `sound` points to lasts until the next call. */
int zt_decoder_receive_sound(ZtCodec *codec, ZtSound *sound) {
    int status = status_of_receiving(avcodec_receive_frame(codec->context, codec->frame));
    return status == ZT_OK ? zt_describe_sound(codec->frame, sound) : status;
}

/* Gives the AudioSpecificConfig as the extradata of `header`. The caller closes `*opened` even after a failure. */
int zt_aac_open(const ZtParameters *parameters, uint64_t channel_mask, ZtCodec **opened, ZtPacket *header) {
    const AVCodec *kind = avcodec_find_encoder_by_name("aac");
    if (!kind) return ZT_UNSUPPORTED;
    if (!(*opened = allocate(kind))) return ZT_NO_MEMORY;
    AVCodecContext *context = (*opened)->context;
    context->sample_fmt = AV_SAMPLE_FMT_FLTP;
    context->sample_rate = parameters->rate;
    context->time_base = (AVRational){1, parameters->rate};
    context->bit_rate = parameters->bit_rate;
    context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
    /* The default search is meant for low bit rates, and can drop a whole short window of a steady tone. */
    av_opt_set(context->priv_data, "aac_coder", "fast", 0);
#if HAS_CHANNEL_LAYOUT
    av_channel_layout_from_mask(&context->ch_layout, channel_mask);
#else
    context->channel_layout = channel_mask;
    context->channels = parameters->channels;
#endif
    int status = status_of(avcodec_open2(context, kind, NULL));
    header->extradata = context->extradata;
    header->extradata_len = context->extradata_size;
    return status;
}

/* Takes `frames` interleaved frames that start at `position`; none ends the stream. */
int zt_aac_send(ZtCodec *codec, const float *samples, uint32_t frames, int64_t position) {
    AVCodecContext *context = codec->context;
    AVFrame *frame = codec->frame;
    if (!frames) return status_of(avcodec_send_frame(context, NULL));
    av_frame_unref(frame);
    frame->format = context->sample_fmt;
    frame->sample_rate = context->sample_rate;
    frame->nb_samples = frames;
    frame->pts = position;
#if HAS_CHANNEL_LAYOUT
    av_channel_layout_copy(&frame->ch_layout, &context->ch_layout);
#else
    frame->channel_layout = context->channel_layout;
#endif
    int code = av_frame_get_buffer(frame, 0), channels = CHANNELS(context);
    if (code < 0) return status_of(code);
    for (int channel = 0; channel < channels; channel++) {
        float *plane = (float *)frame->extended_data[channel];
        for (uint32_t at = 0; at < frames; at++) plane[at] = samples[at * channels + channel];
    }
    return status_of(avcodec_send_frame(context, frame));
}

/* What `packet` points to lasts until the next call. */
int zt_aac_receive(ZtCodec *codec, ZtPacket *packet) {
    int status = status_of_receiving(avcodec_receive_packet(codec->context, codec->packet));
    packet->data = codec->packet->data;
    packet->len = codec->packet->size;
    return status;
}
