/* Lists a checkpoint, and prints the sum of each tensor, read as float32 whatever its stored type. */
#include <stdio.h>
#include <stdlib.h>

#include "zt.h"

static void check(zt_status status) {
    if (status != ZT_OK) {
        fprintf(stderr, "%s\n", zt_last_error());
        exit(1);
    }
}

static double sum(const zt_entry *entry, size_t bytes) {
    float *values = malloc(bytes);
    double total = 0;
    check(zt_entry_read(entry, values, bytes));
    for (size_t i = 0; i < bytes / sizeof *values; i++) total += values[i];
    free(values);
    return total;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: weights PATH-OR-URL\n");
        return 2;
    }
    const char *options[] = {"dtype", "float32", NULL};
    zt_archive *archive;
    zt_archive_info listing;
    check(zt_open(argv[1], options, &archive));
    check(zt_archive_describe(archive, &listing));

    for (size_t i = 0; i < listing.count; i++) {
        zt_entry *entry;
        zt_entry_info info;
        check(zt_archive_entry(archive, listing.names[i], &entry));
        check(zt_entry_describe(entry, &info));
        printf("%s %s [", info.name, info.dtype);
        for (size_t axis = 0; axis < info.rank; axis++) printf(axis ? ", %zu" : "%zu", info.shape[axis]);
        printf("] sums to %g\n", sum(entry, info.bytes));
        zt_entry_free(entry);
    }
    zt_archive_free(archive);
    return 0;
}
