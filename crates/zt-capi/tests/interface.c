/* Calls every function of zt.h, rightly and wrongly. It writes its files in the current folder. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "zt.h"

/* With -DDLPACK_H='"path"' the real header is used. Debian's is older than this layout. */
#ifdef DLPACK_H
#include DLPACK_H
#else
struct DLManagedTensorVersioned {
    struct { uint32_t major, minor; } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *);
    uint64_t flags;
    struct {
        void *data;
        struct { int32_t device_type, device_id; } device;
        int32_t ndim;
        struct { uint8_t code, bits; uint16_t lanes; } dtype;
        int64_t *shape, *strides;
        uint64_t byte_offset;
    } dl_tensor;
};
#endif

#define EXPECT(condition)                                                                  \
    do {                                                                                   \
        if (!(condition)) {                                                                \
            fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, zt_last_error()); \
            exit(1);                                                                       \
        }                                                                                  \
    } while (0)
#define OK(call) EXPECT((call) == ZT_OK && !*zt_last_error())
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(zt_last_error(), words))
#define OPTIONS(...) (const char *[]){__VA_ARGS__, NULL}

/* 1 to 6 in bfloat16. */
static const uint16_t WEIGHTS[] = {0x3f80, 0x4000, 0x4040, 0x4080, 0x40a0, 0x40c0};

static zt_entry *open_entry(const char *path, const char *const *options, const char *name) {
    zt_archive *archive;
    zt_entry *entry;
    OK(zt_open(path, options, &archive));
    OK(zt_archive_entry(archive, name, &entry));
    zt_archive_free(archive);
    return entry;
}

static void saves_and_lists(void) {
    const int64_t step = 7;
    zt_entry *entries[2];
    OK(zt_entry_new("w", "bfloat16", 2, (size_t[]){2, 3}, WEIGHTS, sizeof WEIGHTS, &entries[0]));
    OK(zt_entry_new("step", "int64", 0, NULL, &step, sizeof step, &entries[1]));
    OK(zt_save("model.safetensors", entries, 2, NULL));
    FAILS(zt_save("model.npz", entries, 2, OPTIONS("speed", "9")), ZT_INVALID_ARGUMENT, "quality");
    zt_entry_free(entries[0]);
    zt_entry_free(entries[1]);

    zt_archive *archive;
    zt_archive_info info;
    OK(zt_open("model.safetensors", OPTIONS("names", "w"), &archive));
    OK(zt_archive_describe(archive, &info));
    EXPECT(!strcmp(info.format, "safetensors") && info.count == 1 && !strcmp(info.names[0], "w"));
    EXPECT(info.attributes[0] == '{');
    OK(zt_archive_verify(archive));
    zt_archive_free(archive);

    OK(zt_open("model.safetensors", OPTIONS("names", "w", "names", "step"), &archive));
    OK(zt_archive_describe(archive, &info));
    EXPECT(info.count == 2);
    zt_archive_free(archive);
}

static void *read_column(void *column) {
    /* One byte in, so that the floats are not aligned. */
    char *buffer = malloc(1 + 2 * sizeof(float));
    OK(zt_entry_read(column, buffer + 1, 2 * sizeof(float)));
    EXPECT(!memcmp(buffer + 1, (float[]){6, 3}, 2 * sizeof(float)));
    free(buffer);
    return NULL;
}

static void selects_and_casts_on_two_threads(void) {
    zt_entry *whole = open_entry("model.safetensors", OPTIONS("dtype", "float32"), "w"), *column;
    zt_entry_info info;
    FAILS(zt_entry_select(whole, "2", &column), ZT_OUT_OF_RANGE, "2");
    OK(zt_entry_select(whole, "::-1, -1", &column));
    zt_entry_free(whole);
    OK(zt_entry_describe(column, &info));
    EXPECT(!strcmp(info.dtype, "float32") && info.rank == 1 && info.shape[0] == 2 && info.bytes == 8);

    /* Another thread's success leaves this thread's error alone. */
    char small[4];
    pthread_t thread;
    FAILS(zt_entry_read(column, small, sizeof small), ZT_INVALID_ARGUMENT, "8 bytes");
    EXPECT(!pthread_create(&thread, NULL, read_column, column) && !pthread_join(thread, NULL));
    EXPECT(strstr(zt_last_error(), "8 bytes"));
    read_column(column);
    zt_entry_free(column);
}

static void expect_weights(struct DLManagedTensorVersioned *tensor, uint64_t flags) {
    EXPECT(tensor->version.major == 1 && tensor->flags == flags && tensor->dl_tensor.device.device_type == 1);
    EXPECT(tensor->dl_tensor.dtype.code == 4 && tensor->dl_tensor.dtype.bits == 16 && tensor->dl_tensor.dtype.lanes == 1);
    EXPECT(tensor->dl_tensor.ndim == 2 && tensor->dl_tensor.shape[0] == 2 && tensor->dl_tensor.shape[1] == 3);
    EXPECT(tensor->dl_tensor.strides[0] == 3 && tensor->dl_tensor.strides[1] == 1);
    EXPECT(tensor->dl_tensor.byte_offset == 0 && !memcmp(tensor->dl_tensor.data, WEIGHTS, sizeof WEIGHTS));
    tensor->deleter(tensor);
}

static void gives_dlpack_that_is_read_only_if_mapped(void) {
    for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
        zt_entry *entry = open_entry("model.safetensors", OPTIONS("map", is_mapped ? "true" : "false"), "w");
        struct DLManagedTensorVersioned *tensor;
        OK(zt_entry_dlpack(entry, &tensor));
        zt_entry_free(entry);
        expect_weights(tensor, is_mapped);
    }
}

static void count(void *releases) { ++*(int *)releases; }

static void releases_lent_bytes_once_nothing_uses_them(void) {
    char *bytes = malloc(1000);
    FILE *file = fopen("model.safetensors", "rb");
    size_t size = fread(bytes, 1, 1000, file);
    fclose(file);

    int releases = 0;
    zt_archive *archive;
    zt_entry *entry;
    struct DLManagedTensorVersioned *tensor;
    OK(zt_open_bytes(bytes, size, count, &releases, NULL, &archive));
    OK(zt_archive_entry(archive, "w", &entry));
    OK(zt_entry_dlpack(entry, &tensor));
    zt_archive_free(archive);
    zt_entry_free(entry);
    EXPECT(releases == 0);
    expect_weights(tensor, 1);
    EXPECT(releases == 1);

    FAILS(zt_open_bytes("no format", 9, count, &releases, NULL, &archive), ZT_UNKNOWN_FORMAT, "");
    FAILS(zt_open_bytes(bytes, size, count, &releases, NULL, NULL), ZT_INVALID_ARGUMENT, "NULL");
    EXPECT(releases == 3 && !archive);

    OK(zt_open_bytes(bytes, size, NULL, NULL, NULL, &archive));
    free(bytes);
    OK(zt_archive_verify(archive));
    zt_archive_free(archive);
}

static void follows_picture_options_and_reports_salvage(void) {
    /* A grey PGM of three rows, which lacks the last. */
    static const char cut[] = "P5 2 3 255 \1\2\3\4";
    uint8_t pixels[6];
    zt_archive *archive;
    zt_entry *entry;
    OK(zt_open_bytes(cut, sizeof cut - 1, NULL, NULL, OPTIONS("salvage", "true"), &archive));
    OK(zt_archive_entry(archive, NULL, &entry));
    OK(zt_entry_read(entry, pixels, 6));
    EXPECT(!memcmp(pixels, "\1\2\3\4\0\0", 6) && *zt_last_warnings());
    FAILS(zt_archive_verify(archive), ZT_DAMAGED, "");
    OK(zt_save("picture.png", &entry, 1, OPTIONS("level", "1")));
    EXPECT(*zt_last_warnings());
    zt_entry_free(entry);
    zt_archive_free(archive);

    entry = open_entry("picture.png", OPTIONS("crop", "0,0,2,2", "flip", "true", "threads", "1"), NULL);
    OK(zt_entry_read(entry, pixels, 4));
    EXPECT(!memcmp(pixels, "\2\1\4\3", 4) && !*zt_last_warnings());
    zt_entry_free(entry);

    struct DLManagedTensorVersioned *tensor;
    entry = open_entry("picture.png", OPTIONS("max_decoded_bytes", "5"), NULL);
    FAILS(zt_entry_dlpack(entry, &tensor), ZT_LIMIT_EXCEEDED, "");
    zt_entry_free(entry);
}

static void follows_the_options_for_scans(void) {
    /* A slice of two pixels, in implicit VR: each element is a tag, a length and a value. */
    static const char slice[] = "\x08\0\x60\0\2\0\0\0" "CT"
                                "\x20\0\x32\0\6\0\0\0" "0\\0\\0 "
                                "\x20\0\x37\0\14\0\0\0" "1\\0\\0\\0\\1\\0 "
                                "\x28\0\x04\0\14\0\0\0" "MONOCHROME2 "
                                "\x28\0\x10\0\2\0\0\0" "\1\0"
                                "\x28\0\x11\0\2\0\0\0" "\2\0"
                                "\x28\0\0\1\2\0\0\0" "\10\0"
                                "\xe0\x7f\x10\0\2\0\0\0" "\11\24";
    EXPECT(!mkdir("ct", 0700));
    FILE *file = fopen("ct/a.dcm", "wb");
    EXPECT(file && fwrite(slice, sizeof slice - 1, 1, file) && !fclose(file));

    uint8_t pixels[2];
    zt_entry *shown = open_entry("ct/a.dcm", OPTIONS("color", "gray", "window", "15,4"), NULL);
    OK(zt_entry_read(shown, pixels, 2));
    EXPECT(pixels[0] == 0 && pixels[1] == 255);
    zt_entry_free(shown);

    zt_entry_info info;
    zt_entry *volume = open_entry("ct", OPTIONS("series", "", "max_decoded_bytes", "1M"), NULL);
    OK(zt_save("ct.nii", &volume, 1, OPTIONS("affine", "2,0,0,-90,0,2,0,-126,0,0,2,-72")));
    zt_entry_free(volume);
    volume = open_entry("ct.nii", NULL, NULL);
    OK(zt_entry_describe(volume, &info));
    EXPECT(info.rank == 3 && info.shape[0] == 1 && info.shape[2] == 2 && strstr(info.attributes, "-126"));
    zt_entry_free(volume);
}

static void refuses_wrong_arguments(void) {
    zt_archive *archive;
    zt_entry *entry;
    zt_entry_info info;
    FAILS(zt_open("absent.npy", NULL, &archive), ZT_IO, "absent.npy");
    FAILS(zt_open(NULL, NULL, &archive), ZT_INVALID_ARGUMENT, "path");
    FAILS(zt_open("picture.png", OPTIONS("colour", "rgb"), &archive), ZT_INVALID_ARGUMENT, "color");
    FAILS(zt_open("picture.png", OPTIONS("flip"), &archive), ZT_INVALID_ARGUMENT, "value");
    FAILS(zt_open("picture.png", OPTIONS("resize", "-1"), &archive), ZT_INVALID_ARGUMENT, "224x224");
    FAILS(zt_open("picture.png", OPTIONS("header", "secret"), &archive), ZT_INVALID_ARGUMENT, "header");
    EXPECT(!strstr(zt_last_error(), "secret"));
    FAILS(zt_entry_new("a", "int8", 1, (size_t[]){3}, "ab", 2, &entry), ZT_INVALID_ARGUMENT, "");
    FAILS(zt_entry_new("\xff", "int8", 0, NULL, "a", 1, &entry), ZT_INVALID_ARGUMENT, "UTF-8");
    FAILS(zt_entry_describe(NULL, &info), ZT_INVALID_ARGUMENT, "NULL");
    FAILS(zt_save("a.npy", (zt_entry *[]){NULL}, 1, NULL), ZT_INVALID_ARGUMENT, "NULL");

    OK(zt_open("model.safetensors", NULL, &archive));
    FAILS(zt_archive_entry(archive, "bias", &entry), ZT_NO_SUCH_ENTRY, "bias");
    EXPECT(!entry);
    zt_archive_free(archive);
    zt_archive_free(NULL);
    zt_entry_free(NULL);

    struct DLManagedTensorVersioned *tensor;
    OK(zt_entry_new("a", "float128", 1, (size_t[]){0}, NULL, 0, &entry));
    OK(zt_entry_read(entry, NULL, 0));
    FAILS(zt_entry_dlpack(entry, &tensor), ZT_UNSUPPORTED, "float128");
    zt_entry_free(entry);
}

int main(void) {
    EXPECT(strchr(zt_version(), '.'));
    saves_and_lists();
    selects_and_casts_on_two_threads();
    gives_dlpack_that_is_read_only_if_mapped();
    releases_lent_bytes_once_nothing_uses_them();
    follows_picture_options_and_reports_salvage();
    follows_the_options_for_scans();
    refuses_wrong_arguments();
    return 0;
}
