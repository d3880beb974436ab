/* What src/ffi.rs sees of FFmpeg, whose own structures change with every release. Keep the two in step. */

#include <stdint.h>

#include <libavcodec/avcodec.h>
#include <libavutil/channel_layout.h>

#if LIBAVCODEC_VERSION_MAJOR < 59
#error "zt needs FFmpeg 5 or later"
#endif

/* FFmpeg 5.1 brought AVChannelLayout, and 7 removed what it replaced. */
#define HAS_CHANNEL_LAYOUT (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 28, 100))
#if HAS_CHANNEL_LAYOUT
#define CHANNELS(owner) ((owner)->ch_layout.nb_channels)
#else
#define CHANNELS(owner) ((owner)->channels)
#endif

enum { ZT_OK, ZT_NOTHING, ZT_INVALID, ZT_NO_MEMORY, ZT_UNSUPPORTED, ZT_TOO_LARGE };

typedef struct {
    const char *codec;
    const uint8_t *extradata;
    uint64_t bit_rate;
    uint32_t extradata_len, tag, bits_per_sample, width, height, rate, channels, block_align;
} ZtParameters;

typedef struct {
    uint64_t max_pixels;
    uint32_t threads, frame_threads, may_reorder;
} ZtOptions;

typedef struct {
    uint32_t matrix, primaries, transfer, range, chroma_location;
} ZtColor;

typedef struct {
    const uint8_t *data; /* null unless it has a plane to itself, in bytes or little-endian words */
    uint32_t stride, depth;
} ZtComponent;

typedef struct {
    int64_t id;
    ZtComponent components[4];
    ZtColor color;
    uint32_t width, height, shift_x, shift_y;
    uint32_t component_count; /* 0 unless the samples are integers of up to 16 bits */
    uint32_t is_rgb, is_key, is_interlaced, is_damaged, lacks_reference;
} ZtPicture;

enum { ZT_U8, ZT_I16, ZT_I32, ZT_F32, ZT_F64 };

typedef struct {
    const uint8_t *const *planes;
    uint64_t channel_mask;
    uint32_t rate, channels, frames, sample_type, is_planar, is_damaged;
} ZtSound;

enum { ZT_OTHER, ZT_VIDEO, ZT_AUDIO };

typedef struct {
    ZtParameters parameters;
    int64_t start, duration;
    int32_t time_base[2], frame_rate[2];
    ZtColor color;
    uint32_t kind;
} ZtStream;

typedef struct {
    const uint8_t *data, *extradata;
    int64_t pts, dts, duration, position;
    uint32_t len, extradata_len, stream, is_key, is_damaged, trim[2];
} ZtPacket;

typedef struct {
    void *opaque;
    int (*read_at)(void *opaque, uint64_t offset, uint8_t *buffer, uint32_t len); /* 0 on success */
    int (*should_stop)(void *opaque);
    uint64_t size;
} ZtInput;

/* More than the frames that a decoder can hold: 16 to reorder, and one for each thread. */
#define MAX_THREADS 16
#define MAX_PENDING 64

typedef struct {
    AVCodecContext *context;
    AVPacket *packet;
    AVFrame *frame;
    /* For marks.c: the packet that last took a reference buffer, and those that took more than one. */
    _Atomic int64_t last_id, lacking[MAX_PENDING];
    _Atomic unsigned lacking_count;
    /* For pages.c: the buffers of frames, the length of each, and how many have been made. */
    AVBufferPool *pool;
    size_t pool_len, pool_count;
} ZtCodec;

int zt_pages_allocate(AVCodecContext *context, AVFrame *frame, int flags);
void zt_marks_reset(ZtCodec *codec);
int zt_marks_allocate(AVCodecContext *context, AVFrame *frame, int flags);
void zt_marks_inspect(ZtCodec *codec, ZtPicture *picture);
void zt_describe_picture(const AVFrame *frame, ZtPicture *picture);
int zt_describe_sound(const AVFrame *frame, ZtSound *sound);

static inline int status_of(int code) {
    if (code >= 0) return ZT_OK;
    if (code == AVERROR(ENOMEM)) return ZT_NO_MEMORY;
    if (code == AVERROR(ERANGE)) return ZT_TOO_LARGE;
    if (code == AVERROR_PATCHWELCOME || code == AVERROR(ENOSYS)) return ZT_UNSUPPORTED;
    return ZT_INVALID;
}

static inline int status_of_receiving(int code) {
    return code == AVERROR(EAGAIN) || code == AVERROR_EOF ? ZT_NOTHING : status_of(code);
}
