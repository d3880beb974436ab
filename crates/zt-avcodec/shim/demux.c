/* Runs one named demuxer of libavformat over the caller's bytes, and over nothing else. */

#include "shim.h"

#ifdef ZT_HAS_AVFORMAT

#include <libavformat/avformat.h>
#include <libavutil/bprint.h>
#include <libavutil/intreadwrite.h>

enum { BUFFER_LEN = 1 << 16, MAX_STREAMS = 256 };

typedef struct {
    ZtInput input;
    uint64_t position;
    AVIOContext *io;
    AVFormatContext *format;
    AVPacket *packet;
} ZtDemuxer;

/* A demuxer, unlike a decoder, cannot be silenced alone. So the log drops what a thread says while it works for us. */
static _Thread_local int is_quiet;

static void log_unless_quiet(void *owner, int level, const char *format, va_list arguments) {
    if (!is_quiet) av_log_default_callback(owner, level, format, arguments);
}

#define QUIETLY(statement) do { is_quiet = 1; statement; is_quiet = 0; } while (0)

static int read_bytes(void *opaque, uint8_t *buffer, int wanted) {
    ZtDemuxer *demuxer = opaque;
    if (demuxer->position >= demuxer->input.size) return AVERROR_EOF;
    int len = FFMIN((uint64_t)wanted, demuxer->input.size - demuxer->position);
    if (demuxer->input.read_at(demuxer->input.opaque, demuxer->position, buffer, len)) return AVERROR_EXIT;
    demuxer->position += len;
    return len;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    ZtDemuxer *demuxer = opaque;
    if (whence & AVSEEK_SIZE) return demuxer->input.size;
    /* avio_seek turns every other kind of seek into this one. */
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    return demuxer->position = offset;
}

static int refuse_to_open(AVFormatContext *format, AVIOContext **io, const char *url, int flags, AVDictionary **options) {
    return AVERROR(EPERM);
}

/* Probing may open only these: it would decode the video of a stream that appears late with no limit on its size. */
static char *list_audio_decoders(void) {
    AVBPrint list;
    av_bprint_init(&list, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&list, "none");
    void *cursor = NULL;
    for (const AVCodec *codec; (codec = av_codec_iterate(&cursor));) {
        if (codec->type == AVMEDIA_TYPE_AUDIO && av_codec_is_decoder(codec)) av_bprintf(&list, ",%s", codec->name);
    }
    char *text = NULL;
    av_bprint_finalize(&list, &text);
    return text;
}

int zt_has_demuxer(const char *name) {
    return av_find_input_format(name) != NULL;
}

/* The caller closes `*opened` even after a failure. */
int zt_demuxer_open(const char *name, const ZtInput *input, ZtDemuxer **opened) {
    const AVInputFormat *kind = av_find_input_format(name);
    if (!kind) return ZT_UNSUPPORTED;
    ZtDemuxer *demuxer = *opened = av_mallocz(sizeof *demuxer);
    if (!demuxer) return ZT_NO_MEMORY;
    demuxer->input = *input;
    uint8_t *buffer = av_malloc(BUFFER_LEN);
    if (buffer) demuxer->io = avio_alloc_context(buffer, BUFFER_LEN, 0, demuxer, read_bytes, NULL, seek_bytes);
    if (!demuxer->io) av_free(buffer);
    demuxer->packet = av_packet_alloc();
    AVFormatContext *format = demuxer->format = avformat_alloc_context();
    if (!demuxer->io || !demuxer->packet || !format) return ZT_NO_MEMORY;
    format->pb = demuxer->io;
    format->flags |= AVFMT_FLAG_CUSTOM_IO;
    format->io_open = refuse_to_open;
    format->interrupt_callback = (AVIOInterruptCB){input->should_stop, input->opaque};
    format->max_streams = MAX_STREAMS;
    format->protocol_whitelist = av_strdup("none");
    format->codec_whitelist = list_audio_decoders();
    if (!format->protocol_whitelist || !format->codec_whitelist) return ZT_NO_MEMORY;
    av_log_set_callback(log_unless_quiet);
    int code;
    QUIETLY(code = avformat_open_input(&demuxer->format, "", kind, NULL));
    if (code >= 0) QUIETLY(code = avformat_find_stream_info(demuxer->format, NULL));
    return status_of(code);
}

void zt_demuxer_close(ZtDemuxer *demuxer) {
    if (!demuxer) return;
    QUIETLY(avformat_close_input(&demuxer->format));
    if (demuxer->io) av_freep(&demuxer->io->buffer);
    avio_context_free(&demuxer->io);
    av_packet_free(&demuxer->packet);
    av_free(demuxer);
}

static uint32_t kind_of(const AVStream *stream) {
    if (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) return ZT_OTHER;
    enum AVMediaType type = stream->codecpar->codec_type;
    return type == AVMEDIA_TYPE_VIDEO ? ZT_VIDEO : type == AVMEDIA_TYPE_AUDIO ? ZT_AUDIO : ZT_OTHER;
}

/* What `described` points to lasts until the next read. */
int zt_demuxer_stream(ZtDemuxer *demuxer, uint32_t index, ZtStream *described) {
    if (index >= demuxer->format->nb_streams) return ZT_NOTHING;
    AVStream *stream = demuxer->format->streams[index];
    const AVCodecParameters *coding = stream->codecpar;
    const AVCodecParserContext *parser = av_stream_get_parser(stream);
    int is_parsed = !coding->width && parser;
    AVRational rate = stream->avg_frame_rate.num > 0 ? stream->avg_frame_rate : stream->r_frame_rate;
    *described = (ZtStream){
        .parameters = {
            .codec = avcodec_get_name(coding->codec_id),
            .extradata = coding->extradata,
            .extradata_len = coding->extradata_size,
            .bit_rate = FFMAX(coding->bit_rate, 0),
            .tag = coding->codec_tag,
            .bits_per_sample = coding->bits_per_coded_sample,
            .width = is_parsed ? parser->width : coding->width,
            .height = is_parsed ? parser->height : coding->height,
            .rate = coding->sample_rate,
            .channels = CHANNELS(coding),
            .block_align = coding->block_align,
        },
        .start = stream->start_time,
        .duration = stream->duration,
        .time_base = {stream->time_base.num, stream->time_base.den},
        .frame_rate = {rate.num, rate.den},
        .color = {coding->color_space, coding->color_primaries, coding->color_trc, coding->color_range, coding->chroma_location},
        .kind = kind_of(stream),
    };
    return ZT_OK;
}

void zt_demuxer_keep(ZtDemuxer *demuxer, uint32_t index, int keep) {
    if (index < demuxer->format->nb_streams) demuxer->format->streams[index]->discard = keep ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

/* What `described` points to lasts until the next read. */
int zt_demuxer_read(ZtDemuxer *demuxer, ZtPacket *described) {
    AVPacket *packet = demuxer->packet;
    int code;
    do {
        av_packet_unref(packet);
        QUIETLY(code = av_read_frame(demuxer->format, packet));
        /* A demuxer that has lost its place asks to be called again, having moved on. */
    } while (code == AVERROR(EAGAIN) && !avio_feof(demuxer->io) && !demuxer->input.should_stop(demuxer->input.opaque));
    if (code < 0) return status_of_receiving(code);
    size_t extradata_len = 0, trim_len = 0;
    const uint8_t *extradata = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &extradata_len);
    const uint8_t *trim = av_packet_get_side_data(packet, AV_PKT_DATA_SKIP_SAMPLES, &trim_len);
    *described = (ZtPacket){
        .data = packet->data,
        .len = packet->size,
        .extradata = extradata,
        .extradata_len = extradata_len,
        .pts = packet->pts,
        .dts = packet->dts,
        .duration = packet->duration,
        .position = packet->pos,
        .stream = packet->stream_index,
        .is_key = !!(packet->flags & AV_PKT_FLAG_KEY),
        .is_damaged = !!(packet->flags & AV_PKT_FLAG_CORRUPT),
        .trim = {trim_len >= 8 ? AV_RL32(trim) : 0, trim_len >= 8 ? AV_RL32(trim + 4) : 0},
    };
    return ZT_OK;
}

int zt_demuxer_seek(ZtDemuxer *demuxer, int64_t position) {
    int code;
    QUIETLY(code = av_seek_frame(demuxer->format, -1, position, AVSEEK_FLAG_BYTE));
    return status_of(code);
}

#else

/* Without libavformat no demuxer exists, so none is ever opened. */
int zt_has_demuxer(const char *name) { return 0; }
int zt_demuxer_open(const char *name, const ZtInput *input, void **opened) { return ZT_UNSUPPORTED; }
void zt_demuxer_close(void *demuxer) {}
int zt_demuxer_stream(void *demuxer, uint32_t index, ZtStream *described) { return ZT_NOTHING; }
void zt_demuxer_keep(void *demuxer, uint32_t index, int keep) {}
int zt_demuxer_read(void *demuxer, ZtPacket *described) { return ZT_NOTHING; }
int zt_demuxer_seek(void *demuxer, int64_t position) { return ZT_UNSUPPORTED; }

#endif
