/* zt: files as typed arrays, and back. MIT or Apache-2.0. The manual is docs/c.md.
 *
 * - A call that can fail returns a zt_status. After a failure, zt_last_error() says why, and a
 *   handle that the call would have given is NULL.
 * - Text is UTF-8 and ends with a zero byte. On Unix a path may be any bytes.
 * - `options` is NULL, or names and values in turn with NULL at the end:
 *   {"dtype", "float32", "threads", "4", NULL}.
 * - Threads may share a handle. Each is freed once, in any order: an entry outlives its archive,
 *   and a DLPack tensor its entry.
 * - Arrays are in C order and the machine's byte order.
 */
#ifndef ZT_H
#define ZT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the constants below. Later versions may add to them. */
typedef int zt_status;

enum {
    ZT_OK = 0,
    ZT_IO = 1,
    ZT_UNKNOWN_FORMAT = 2,
    ZT_DAMAGED = 3,
    ZT_UNSUPPORTED = 4,
    ZT_LIMIT_EXCEEDED = 5,
    ZT_NO_SUCH_ENTRY = 6,
    ZT_OUT_OF_RANGE = 7,
    ZT_INVALID_ARGUMENT = 8,
    ZT_INTERNAL = 9 /* a bug in zt */
};

/* An open file. */
typedef struct zt_archive zt_archive;

/* A named array that has not been read yet. */
typedef struct zt_entry zt_entry;

/* Defined by dlpack.h, version 1.0 or later. */
struct DLManagedTensorVersioned;

/* What the pointers lead to lives as long as the archive. */
typedef struct zt_archive_info {
    const char *format;
    size_t count;
    const char *const *names; /* `count` of them, in the file's order */
    const char *attributes;   /* a JSON object */
} zt_archive_info;

/* What the pointers lead to lives as long as the entry. */
typedef struct zt_entry_info {
    const char *name;
    const char *dtype; /* such as "uint8", "bfloat16" or "q4_0" */
    size_t rank;
    const size_t *shape; /* `rank` lengths */
    size_t bytes;        /* the size of the whole array */
    const char *attributes; /* a JSON object */
} zt_entry_info;

/* The library's version, such as "0.1.0". */
const char *zt_version(void);

/* Why this thread's last call that returned a status failed, or "". It lives until the next such call. */
const char *zt_last_error(void);

/* As zt_last_error, for damage that a read or a save went on past: a line for each warning, or "". */
const char *zt_last_warnings(void);

/* Opens a file, a model's folder or an HTTP(S) URL, reading headers only. */
zt_status zt_open(const char *path, const char *const *options, zt_archive **archive);

/* Opens a file in memory. If `release` is NULL the bytes are copied. Otherwise they must stay
 * unchanged until release(owner) is called: exactly once, on any thread, even if opening fails. */
zt_status zt_open_bytes(const void *data, size_t size, void (*release)(void *owner), void *owner,
                        const char *const *options, zt_archive **archive);

zt_status zt_archive_describe(const zt_archive *archive, zt_archive_info *info);

/* The entry of that name. With NULL, the only one, or the main picture or video. */
zt_status zt_archive_entry(const zt_archive *archive, const char *name, zt_entry **entry);

/* Decodes everything and checks every checksum, in bounded memory. */
zt_status zt_archive_verify(const zt_archive *archive);

/* Does nothing with NULL. */
void zt_archive_free(zt_archive *archive);

/* An entry with a copy of the caller's numbers, for saving. `size` is their size in bytes. */
zt_status zt_entry_new(const char *name, const char *dtype, size_t rank, const size_t *shape,
                       const void *data, size_t size, zt_entry **entry);

/* It scans the file if no header states the length, as with some sound and video. */
zt_status zt_entry_describe(const zt_entry *entry, zt_entry_info *info);

/* A part of the entry, in NumPy's notation: "10:20, ::2". No element is read. */
zt_status zt_entry_select(const zt_entry *entry, const char *selection, zt_entry **part);

/* Reads into `buffer`, which needs no alignment. `size` must be zt_entry_info's `bytes`. */
zt_status zt_entry_read(const zt_entry *entry, void *buffer, size_t size);

/* Reads into a tensor on the CPU, which its own `deleter` frees. One that shares memory with a
 * mapping or with the bytes that were opened is flagged as read-only. */
zt_status zt_entry_dlpack(const zt_entry *entry, struct DLManagedTensorVersioned **tensor);

/* Does nothing with NULL. */
void zt_entry_free(zt_entry *entry);

/* Saves the entries in the format that the extension names, reading one at a time. The file is
 * replaced only once the new one is complete. */
zt_status zt_save(const char *path, zt_entry *const *entries, size_t count, const char *const *options);

#ifdef __cplusplus
}
#endif

#endif
